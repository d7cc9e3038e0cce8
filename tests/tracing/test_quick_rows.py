"""The short cuts for a turn's rows give what Django's own ways do."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.db.models import Model

from components.conversation.inbound.receive import Chat
from components.models import Message, Turn, statements
from components.models.quick_row import QuickRow


@pytest.mark.parametrize("model", QuickRow.__subclasses__())
def test_a_new_row_has_the_defaults_that_django_gives_and_shares_none(model):
    quick, again, usual = model(), model(), object.__new__(model)
    Model.__init__(usual)
    assert vars(quick).keys() == vars(usual).keys()
    for field in model._meta.concrete_fields:
        value, expected = getattr(quick, field.attname), getattr(usual, field.attname)
        assert type(value) is type(expected)
        assert value == expected or callable(field.default)
        assert value is not getattr(again, field.attname) or not isinstance(value, list | dict | datetime)
    assert not quick.pk or quick.pk != again.pk


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="promt"):
        Turn(promt="Hello")


@pytest.mark.django_db
def test_a_related_object_is_taken_as_usual():
    stream = Chat("api", "web", "private", "quick").store()
    made = Message.objects.create(stream=stream, text="Hello", marks={"spoken": True})
    assert made.stream is stream
    stored = Message.objects.get()
    assert (stored.stream, stored.marks) == (stream, {"spoken": True})


@pytest.mark.parametrize(
    "time",
    [
        datetime(2030, 1, 2, 3, 4, tzinfo=UTC),
        datetime(2030, 1, 2, 3, 4, 5, 600, tzinfo=UTC),
        datetime(2030, 1, 2, 3, 4, tzinfo=ZoneInfo("Asia/Shanghai")),
    ],
)
def test_a_time_is_stored_as_django_stores_it(time):
    assert statements.moment(time) == connection.ops.adapt_datetimefield_value(time)
