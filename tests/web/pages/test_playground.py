"""The playground's list, and whom it speaks as."""

import html
import re
import threading
import uuid

import pytest

from tests.conversation.history.support import Playground, text_of
from tests.support.probe import release
from tests.support.provider import call, held, say
from tests.web.support import Login, frame_where


@pytest.fixture(scope="module")
def login(shared_server):
    return Login(shared_server)


def titles(login, **query):
    page = login.get("/playground/", params={"chat": "any", **query}).raise_for_status().text
    found = re.findall(r'<bdi class="clipped">(.*?)</bdi>(.*?)</span>', page, re.S)
    return [html.unescape("".join(parts)) for parts in found]


def bar_of(chat, **query):
    page = chat.admin.get("/playground/", params=chat.where | query).text
    level = re.search(r'<option value="(\d)" selected', page)
    return re.search(r'name="sender" value="(.*?)"', page)[1], level and level[1]


def test_a_conversation_is_found_renamed_and_told_from_its_copies(model, login):
    chat, word = Playground(login), uuid.uuid4().hex
    chat.say("First words")
    chat.say(f"Заказ ({word}")
    assert titles(login, q=f"заказ ({word}") == ["First words"]
    assert titles(login, q=f"{word}.*") == []

    rename = f"/playground/{chat.stream_id}/rename/"
    assert login.post(rename, title="x" * 81).status_code == 422
    login.post(rename, title="<b>Orders").raise_for_status()
    chat.regenerate().last_turn()
    assert titles(login, q=word) == ["<b>Orders (2)", "<b>Orders"]
    login.post(rename, title="").raise_for_status()
    assert titles(login, q=word) == ["<b>Orders", "First words"]


def test_none_vanishes_from_a_long_list(console, login):
    word = uuid.uuid4().hex
    console.shell(f"""
        from components.models import Stream
        for n in range(51):
            name = "{word}" + str(n)
            Stream.objects.create(
                id=name, transport="playground", platform="web", chat_type="private", chat_id=name, title=name
            )
    """)
    assert "page=2" in login.get(f"/playground/?chat=any&q={word}").text
    assert titles(login, q=word, page=2) == [f"{word}0"]
    console.query("DELETE FROM components_stream WHERE title LIKE ?", f"{word}%")


def test_deleting_asks_first_and_keeps_copies_and_checks(console, model, login, chat):
    own, word = Playground(login), uuid.uuid4().hex
    turn = own.say(word)
    login.post(f"/traces/{turn['id']}/check/", name=word, **{"notes:tool:search_notes": "must_not"})
    copy = own.regenerate()
    copy.last_turn()
    delete = f"/playground/{own.stream_id}/delete/"
    assert "deleted for good" in login.post(delete).text
    assert len(titles(login, q=word)) == 2

    login.post(delete, confirmed="yes").raise_for_status()
    assert (titles(login, q=word), copy.texts("user")) == ([word], [word])
    assert login.get(f"/traces/{turn['id']}/").status_code == 404
    ((check,),) = console.query("SELECT id FROM components_check WHERE name = ?", word)
    console.query("DELETE FROM components_check WHERE id = ?", check)

    chat.say("A real one")
    for verb in ("rename", "delete"):
        assert login.post(f"/playground/{chat.stream_id}/{verb}/", confirmed="yes").status_code == 404


def test_an_author_cannot_delete_the_record_of_an_action(console, model, login):
    name = uuid.uuid4().hex
    console.shell(f"""
        from components.models import User
        User.objects.create(username="{name}", role="author", password=User.objects.earliest("pk").password)
    """)
    author = Login(console, name)
    idle, acted = Playground(author), Playground(author)
    idle.say("Hello")
    model.script(call("action-save_note", text="milk"))
    acted.say("Save it")

    def delete(by, chat):
        return by.post(f"/playground/{chat.stream_id}/delete/", confirmed="yes")

    assert "only an admin" in delete(author, acted).text
    assert [delete(author, idle).status_code, delete(login, acted).status_code] == [200, 200]


def test_the_sender_and_level_are_remembered_and_regenerate_takes_the_bars_level(model, login):
    chat = Playground(login)
    chat.say("Hello", sender="carol", level=1)
    assert bar_of(chat) == ("carol", "1")
    assert bar_of(chat, sender="dave") == ("dave", None)

    regenerate = f"/playground/messages/{chat._keys('bot')[-1]}/regenerate/"
    for bar, level, shown in [
        ({"sender": "carol", "level": "3"}, "operator", "3"),
        ({"sender": "carol", "level": ""}, "user", None),
        ({"sender": "dave", "level": ""}, "guest", "1"),
    ]:
        copy = Playground.made_by(login, regenerate, **bar)
        assert (copy.last_turn()["level"], bar_of(copy)) == (level, ("carol", shown))


def test_a_turn_that_hangs_is_stopped_and_tried_again_with_all_that_was_said(model, login):
    chat = Playground(login)
    assert login.post("/playground/again/", **chat.where).status_code == 422
    model.script(held(say("Never."), threading.Event()))
    chat.post("Where is it?")
    model.wait_for_requests(1)
    copy = Playground.made_by(login, "/playground/again/", **chat.where)
    assert (chat.last_turn()["status"], copy.last_turn()["status"]) == ("stopped", "succeeded")
    assert text_of(model.requests[1]) == text_of(model.requests[0])


def test_a_call_that_is_drawn_after_a_delay_is_in_the_pages_language(model, login):
    chat = Playground(login)
    model.script(call("tool-slow", tag="a"))
    with login.socket(f"/ws/playground/{chat.stream_id}/?language=zh-hans") as socket:
        frame_where(socket, lambda frame: frame.get("whole"))
        chat.post("Go.")
        frame = frame_where(socket, lambda frame: "call running" in str(frame.get("items")))
    release(chat)
    assert "运行中" in str(frame["items"])


def test_a_long_answer_arrives_whole_in_the_frame_that_ends_its_draft(model, login):
    """The frame is more than the network takes in one write."""
    chat, answer, rest = Playground(login), "好" * 60_000, threading.Event()
    model.script(held(say(answer, 2), rest, 1))
    with login.socket(f"/ws/playground/{chat.stream_id}/") as socket:
        frame_where(socket, lambda frame: frame.get("whole"))
        chat.post("Go.")
        frame_where(socket, lambda frame: frame.get("draft"))
        rest.set()
        frame = frame_where(socket, lambda frame: frame.get("draft", "unchanged") is None)
    assert answer in frame["items"][-1]
    chat.last_turn()


def test_a_command_does_not_pass_its_empty_offer_off_as_the_chatters(login):
    chat = Playground(login)
    with login.socket(f"/ws/playground/{chat.stream_id}/") as socket:
        frame_where(socket, lambda frame: frame.get("whole"))
        chat.post("/help")
        frame = frame_where(socket, lambda frame: frame.get("changed") == "turns")
    assert ":command:" in chat.last_turn()["director"]
    assert frame["offer"] is None
