"""A trace shows what was sent, although what a request repeats is stored once."""

import json
import random
import threading

import pytest
from django.db import connection, transaction

from components.conversation.inbound.receive import Chat
from components.models import SentRequest, Turn, database
from components.tracing import requests
from tests.support.provider import call, say
from tests.web.support import Login

with_database = pytest.mark.django_db(transaction=True)


def message(text):
    return {"role": "user", "content": text}


@transaction.atomic
def store(stream, messages, name="chatter"):
    turn = stream.turns.create(level=2, spans=[{"id": 0, "input": None}])
    requests.store_requests(
        turn, [{"id": 0, "name": name, "input": {"messages": messages, "tools": ["look"]}}]
    )
    return turn.pk


def shown(turn_id):
    (span,) = requests.load_requests(Turn.objects.get(pk=turn_id)).spans
    assert span["input"]["tools"] == ["look"]
    return span["input"]["messages"]


def all_that_is_stored():
    return json.dumps(list(SentRequest.objects.values_list("parts")))


@pytest.fixture
def stream():
    return Chat("adapter", "qq", "private", "7").store()


def test_a_trace_shows_what_the_provider_got_and_a_repeated_message_is_stored_once(console, model):
    chat, turns = console.chat(), []
    for number in range(4):
        model.script(call("tool-search_notes", query="tea"), say(f"Answer number {number}."))
        turns.append(chat.say(f"Question number {number}?"))

    inputs = [span["input"] for turn in turns for span in turn["spans"] if span["kind"] == "model"]
    assert [one["messages"] for one in inputs] == [body["messages"] for body in model.requests]
    assert [one["tools"] for one in inputs] == [
        [tool["function"]["name"] for tool in body["tools"]] for body in model.requests
    ]
    stored = """SELECT parts FROM components_sentrequest s JOIN components_turn t ON t.id = s.turn_id
        WHERE stream_id = ? UNION ALL SELECT spans FROM components_turn WHERE stream_id = ?"""
    assert str(console.query(stored, chat.stream_id, chat.stream_id)).count("Question number 0?") == 1

    admin, last = Login(console), turns[-1]
    span = next(one for one in last["spans"] if one["kind"] == "model")
    for page in (f"spans/{span['id']}/", "export/"):
        assert "Question number 0?" in admin.get(f"/traces/{last['id']}/{page}").text


@with_database
def test_whichever_turns_are_deleted_the_others_are_whole_and_nothing_else_is_left(stream, monkeypatch):
    monkeypatch.setattr(requests, "_LONGEST_CHAIN", 12)
    chance, history, sent = random.Random(1), [], {}
    for number in range(100):
        history = [one for one in history if chance.random() > 0.1] + [message(f"<{number}>")]
        history.insert(chance.randrange(len(history)), chance.choice(history))
        sent[store(stream, history, chance.choice(["chatter", "chatter", "summary"]))] = history
        if chance.random() < 0.1:
            requests._remembered.cache_clear()  # As after a restart.
        if chance.random() < 0.15:
            going = chance.sample(list(sent), len(sent) // 2)
            database.delete(Turn.objects.filter(pk__in=going))
            sent = {turn_id: messages for turn_id, messages in sent.items() if turn_id not in going}
            assert {turn_id: shown(turn_id) for turn_id in sent} == sent
            stored, visible = all_that_is_stored(), json.dumps(sent)
            assert all((f"<{n}>" in stored) == (f"<{n}>" in visible) for n in range(number))

    assert {turn_id: shown(turn_id) for turn_id in sent} == sent
    assert max(SentRequest.objects.values_list("depth", flat=True)) <= 12
    stream.delete()
    assert not SentRequest.objects.exists()


@with_database
def test_a_restart_does_not_store_the_history_again(stream):
    store(stream, [message("early")])
    requests._remembered.cache_clear()
    store(stream, [message("early"), message("late")])
    assert all_that_is_stored().count("early") == 1


@with_database
def test_a_request_that_is_stored_while_the_one_before_is_deleted_is_whole(stream):
    first, stored = store(stream, [message("early")]), []

    def store_the_next():
        stored.append(store(stream, [message("early"), message("late")]))
        connection.close()

    writer = threading.Thread(target=store_the_next)
    with transaction.atomic():
        database.delete(Turn.objects.filter(pk=first))
        writer.start()
        if connection.vendor == "postgresql":  # SQLite's one writer has to wait.
            writer.join()
    writer.join()
    assert shown(*stored) == [message("early"), message("late")]
