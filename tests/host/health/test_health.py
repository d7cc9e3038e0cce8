"""What is wrong shows everywhere at once, ends with its cause, and leaves no one without an answer."""

import json
import re
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import standardwebhooks

from components.authoring.provider.replies import refusal
from tests.plugins.adapters import peers
from tests.support.provider import say
from tests.support.receiver import Receiver
from tests.support.server import eventually
from tests.web.support import Login, add_users, frame_where

UNAVAILABLE = "The model is unavailable, so I cannot answer now. Please try again later."
MODEL_DOWN = "The model scripted of 127.0.0.1"


def problems(server):
    counts = re.findall(r'mofox_problems\{source="(\w+)"\} ([1-9]\d*)', server.api.get("metrics").text)
    return {source: int(count) for source, count in counts}


def answer_with(server, reply):
    server.provider.responder = lambda body: reply


def go_down(server):
    answer_with(server, refusal(402, "Insufficient balance"))


def parked_chat(server, text="Are you there?"):
    chat = server.chat()
    assert chat.say(text)["status"] == "failed"
    eventually(chat.texts)
    return chat


def key_of_parked(server, chat):
    query = "SELECT id FROM components_message WHERE stream_id = ? AND state = 'parked'"
    return server.query(query, chat.stream_id)[0][0]


def retry(server, chat):
    return server.admin.post(f"/conversations/{chat.stream_id}/messages/{key_of_parked(server, chat)}/retry/")


def test_an_outage_shows_everywhere_and_its_messages_are_answered_afterwards(server):
    printed = len(server.output)
    with peers.OneBotClient(server), server.admin.socket("/ws/page/") as socket:
        eventually(lambda: "All is well" in server.admin.get("/overview/").text)
        answer_with(server, refusal(503, "Overloaded"))
        chats = [parked_chat(server) for _ in range(2)]
        assert problems(server) == {"provider": 1, "unanswered": 1}
        frame_where(socket, lambda frame: frame.get("problems") == 2)
        for path in ("/overview/", "/conversations/"):
            page = server.admin.get(path).text
            assert MODEL_DOWN in page
            assert "HTTP 503" in page
            assert "Messages that got no answer: 2." in page
            assert re.search(r'id="problem-count"[^>]*">2<', page)
        assert server.admin.get("/conversations/?troubled=yes").text.count("not answered") == 2
        report = server.run("doctor").stdout
        assert MODEL_DOWN in report
        assert "Messages that got no answer: 2." in report

        answer_with(server, say("Back again."))
        eventually(lambda: all(chat.texts() == [UNAVAILABLE, "Back again."] for chat in chats))
        frame_where(socket, lambda frame: frame.get("problems") == 0)
    assert "Are you there?" in server.provider.requests[-1]["messages"][-1]["content"]
    eventually(lambda: f"No longer so: {MODEL_DOWN}" in server.output[printed:])
    assert server.output[printed:].count(MODEL_DOWN) == 2


def test_what_was_dealt_with_or_is_old_is_not_answered_late(server):
    go_down(server)
    reset, by_hand, paused, resumed, old, waiting = (parked_chat(server) for _ in range(6))
    reset.say("/reset")
    server.admin.post(f"/conversations/{by_hand.stream_id}/answer/", text="I am here.")
    for chat in (paused, resumed):
        server.admin.post(f"/conversations/{chat.stream_id}/pause/", paused="yes")
    server.admin.post(f"/conversations/{resumed.stream_id}/pause/")
    two_hours_ago = f"{datetime.now(UTC) - timedelta(hours=2):%F %T}+00:00"
    server.query(
        "UPDATE components_message SET created_at = ? WHERE stream_id = ?", two_hours_ago, old.stream_id
    )
    with peers.OneBotClient(server) as qq:
        (recalled := peers.Chat(qq, is_group=False)).say("Oops", message_id=77)
        recalled.wait()
        qq.emit(post_type="notice", notice_type="friend_recall", user_id=recalled.id, message_id=77)
        eventually(lambda: server.query("SELECT 1 FROM components_message WHERE withdrawn"))
        last = parked_chat(server)

        # The oldest go first, so by the last one's answer all the others have been passed over.
        answer_with(server, say("Late."))
        eventually(lambda: "Late." in waiting.texts() and "Late." in last.texts())
        assert recalled.texts() == [UNAVAILABLE]
    assert not any("Late." in chat.texts() for chat in (reset, by_hand, paused, resumed, old))
    assert [retry(server, chat).status_code for chat in (reset, paused, resumed)] == [422, 422, 204]
    eventually(lambda: "Late." in resumed.texts())

    assert "no answer: 1." in server.admin.get("/overview/").text
    server.admin.post("/overview/unanswered/retry/").raise_for_status()
    eventually(lambda: "Late." in old.texts())
    assert "Messages tried again" in server.admin.get("/settings/audit/").text


def test_someone_who_has_asked_again_gets_one_answer(server):
    def only_the_second(body):
        return say("Once.") if "Hello again" in str(body["messages"]) else refusal(402, "No credit")

    go_down(server)
    chat, last = parked_chat(server), parked_chat(server)
    # Only this chat's request can succeed, so no probe shows earlier that the model is back.
    server.provider.responder = only_the_second
    assert chat.say("Hello again")["replies"] == ["Once."]
    answer_with(server, say("Late."))
    eventually(lambda: "Late." in last.texts())
    assert "unanswered" not in problems(server)
    assert chat.texts() == [UNAVAILABLE, "Once."]


def test_after_a_restart_they_are_answered_a_few_at_a_time_and_no_one_is_told_twice(server):
    go_down(server)
    chats = [parked_chat(server) for _ in range(5)]
    server.restart()
    eventually(
        lambda: server.query("SELECT 1 FROM components_retry WHERE tries = 1 AND state = 'after_outage'")
    )
    assert problems(server)["provider"] == 1

    def turns_running():
        return sum(chat.messages("user")[0]["state"] == "unread" for chat in chats)

    gate = threading.Event()
    held = replace(say("Late."), gate=gate)
    server.provider.responder = lambda body: held if "Are you there?" in str(body["messages"]) else say("OK")
    eventually(lambda: turns_running() >= 3)
    # Another chat's whole turn is the time in which a fourth could have begun.
    assert server.chat().say("Hello")["replies"] == ["OK"]
    assert turns_running() == 3
    gate.set()
    eventually(lambda: all(chat.texts() == [UNAVAILABLE, "Late."] for chat in chats))


def test_a_model_that_refuses_everything_is_an_outage(server):
    answer_with(server, refusal(400, "Nope"))
    chat = parked_chat(server)
    assert problems(server)["provider"] == 1
    answer_with(server, say("Late."))
    eventually(lambda: "Late." in chat.texts())


def test_a_platform_and_its_replies_show_until_they_work(server):
    assert "The platform QQ is not connected." in server.admin.get("/overview/").text
    with peers.OneBotClient(server) as qq:
        eventually(lambda: "platform" not in problems(server))
        qq.refuse(chat := peers.Chat(qq, is_group=False))
        chat.say("Hello")
        eventually(lambda: "undelivered" in problems(server))
        page = server.admin.get("/conversations/?troubled=yes").text
        assert "not a member" in page
        assert f"stream-{chat.stream_id}" in page
        del qq.answers[chat.id]
        chat.say("Hello?")
        eventually(lambda: "undelivered" not in problems(server))
    eventually(lambda: "platform" in problems(server))


def test_someone_who_is_no_admin_sees_a_problem_without_the_link_to_mend_it(server):
    add_users(server, "viewer")
    page = Login(server, "viewer").get("/overview/").raise_for_status().text
    assert "The platform QQ is not connected." in page
    assert "/settings/platforms/" not in page


def test_an_mcp_server_that_keeps_failing_is_logged_once_and_its_long_cause_can_be_read(server):
    def pause():
        found = re.search(r"Next try in ([\d.]+) s", server.admin.get("/overview/").text)
        return float(found[1]) if found else 0

    path, printed = server.home / "mcp.json", len(server.output)
    path.write_text(json.dumps({"mcpServers": {"clock": {"command": "/absent" * 40}}}))
    server.restart()
    eventually(lambda: pause() >= 0.4)
    assert re.search(f'class="cause">.*{"/absent" * 40}', server.admin.get("/overview/").text, re.DOTALL)
    assert problems(server)["mcp"] == 1
    eventually(lambda: "The MCP server clock is not connected." in server.output[printed:])
    assert server.output[printed:].count("Next try") == 1
    server.admin.post("/registry/switch/", name="mcp-clock").raise_for_status()
    assert "mcp" not in problems(server)


def test_admins_who_ask_are_told_once_of_a_problem_and_once_of_its_end(server):
    def events():
        return [json.loads(body) for _, _, body in receiver.posts]

    def sources(part):
        return [problem["source"] for event in events() for problem in event["data"][part]]

    admin = server.admin
    with Receiver() as receiver, peers.OneBotClient(server) as qq:
        secret = re.search(r"whsec_[^\"<]+", admin.post("/settings/options/webhook/", url=receiver.url).text)[
            0
        ]
        chat = peers.Chat(qq, is_group=False)
        chat.say(re.search(r'value="(/link \w+)"', admin.post("/account/chats/code/").text)[1])
        chat.wait()
        ((link,),) = server.query("SELECT id FROM components_chatlink")
        admin.post(f"/account/chats/{link}/problems/", enabled="yes").raise_for_status()

        printed = len(server.output)
        for secret_words in ("first secret", "second secret"):
            server.chat().say(f"/boom {secret_words}")
        eventually(lambda: any("moody:command:boom failed" in text for text in chat.texts()))
        server.chat().say("/boom")
        eventually(lambda: sum("moody:command:boom failed" in text for text in chat.texts()) == 2)
        assert chat.texts()[-1].startswith("No longer so")
        assert "secret" not in str(chat.texts())
        assert server.output[printed:].count("Traceback") == 1
        assert not receiver.posts

        admin.post("/settings/options/webhook/health/", enabled="yes").raise_for_status()
        go_down(server)
        parked_chat(server)
        eventually(lambda: "provider" in sources("began"))
        server.restart()
        answer_with(server, say("Late."))
        eventually(lambda: "provider" in sources("ended"))
    assert (sources("began").count("provider"), sources("ended").count("provider")) == (1, 1)
    _, headers, body = receiver.posts[0]
    assert standardwebhooks.Webhook(secret).verify(body, headers)["type"] == "health.changed"
