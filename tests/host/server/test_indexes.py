"""Several indexes hold only some rows. SQLite uses those only if a query is worded like their condition."""

import pytest
from django.apps import apps
from django.db import connection

from components.conversation.privacy.senders import Sender
from components.conversation.turns.recovery import recover
from components.conversation.turns.unanswered import next_approved_call, unanswered_messages
from components.models import Call, Message, RecordEntry, Turn
from components.tracing.stored_problems import stored_problems

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _on_sqlite():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL plans by its statistics.")


def plans_of(work):
    statements = []
    connection.ensure_connection()
    connection.connection.set_trace_callback(statements.append)
    work()
    connection.connection.set_trace_callback(None)
    steps = (connection.connection.execute(f"EXPLAIN QUERY PLAN {sql}") for sql in statements)
    return "\n".join(detail for plan in steps for *_, detail in plan)


@pytest.mark.parametrize(
    ("work", "step"),
    [
        (lambda: unanswered_messages("s", ()), "messages_in_a_rare_state (state=? AND stream_id=?)"),
        (lambda: next_approved_call("s"), "calls_of_a_stream (stream_id=? AND status=?)"),
        (recover, "messages_in_a_rare_state (state=?)"),
        (Call.objects.filter(stream="s", outside=True).exists, "calls_with_outside_content"),
        (recover, "turns_that_did_not_succeed (status=?)"),
        (stored_problems, "messages_in_a_rare_state (state=?)"),
        (lambda: Sender("qq", "1").turns().count(), "COVERING INDEX turns_of_a_stream (stream_id=?)"),
    ],
)
def test_frequent_work_has_its_index(work, step):
    assert step in plans_of(work)


@pytest.mark.parametrize(
    ("model", "wanted", "index"),
    [
        *((Message, {"state": state}, "messages_in_a_rare_state") for state in ("unread", "consumed")),
        *(
            (Turn, {"status": status}, "turns_that_did_not_succeed")
            for status in Turn.Status.values
            if status != Turn.Status.SUCCEEDED
        ),
        (Call, {"stream": "s", "signature": "a", "expires_at__isnull": False}, "calls_that_asked"),
        (RecordEntry, {"first__in": [1, 2]}, "summaries_by_first"),
    ],
)
def test_a_filter_has_its_index(model, wanted, index):
    assert index in model.objects.filter(**wanted).explain()


def test_the_unanswered_have_their_index_although_the_states_come_as_parameters():
    assert "messages_in_a_rare_state (state=?)" in Message.objects.filter(Message.UNANSWERED).explain()


def test_what_refers_to_a_row_is_found_by_an_index():
    """Or deleting that row would read a whole table."""
    for model in apps.get_app_config("components").get_models():
        for field in model._meta.concrete_fields:
            if field.is_relation and field.db_constraint:
                plan = model._base_manager.filter(**{f"{field.name}__in": [1, 2]}).order_by().explain()
                assert "SCAN" not in plan, field
