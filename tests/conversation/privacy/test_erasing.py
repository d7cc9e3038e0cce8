"""A word is planted through real use. After an erasure it is in no row, no file and no model request."""

import base64
import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
import tomlkit

from components.conversation.turns.search import scrambled
from tests.conversation.privacy.support import (
    SECRET,
    copy_everywhere,
    files_with,
    large_picture,
    retelling,
    tables_with,
)
from tests.plugins.adapters import peers
from tests.support.fixtures import QUICK
from tests.support.provider import ScriptedProvider, call, held, say
from tests.support.server import Server, eventually, write_plugin
from tests.web.support import Login

ALICE, BOB = 7700112233, 7700998877
LOCKER = f"My locker is at {SECRET} station"
LONG = "Bob here, at length. " + "Some more words. " * 100

DIARY = """
    class Diary(BaseEventHandler):
        name = "diary"
        weight = 9
        init_subscribe = [EventType.ON_DATA_EXPORT, EventType.ON_DATA_ERASE]

        async def execute(self, event_name, params):
            if event_name == EventType.ON_DATA_EXPORT:
                return EventDecision.STOP, params | {"data": params["person"]}
            return EventDecision.STOP, params | {"erased": 0, "remains": "a printed copy"}
"""
CLUMSY = """
    class Clumsy(BaseEventHandler):
        name = "clumsy"
        init_subscribe = [EventType.ON_DATA_ERASE]

        async def execute(self, event_name, params):
            raise OSError("the disk is gone")
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    settings = {
        "onebot": {"connection": {"access_token": peers.QQ_TOKEN}, "sending": {"seconds_between": 0}},
        "default_chatter": {"history": {"tokens": 3000}},
    }
    settings["onebot"]["access"] = {"allowed_private": [ALICE]}
    settings["onebot"]["sending"]["replies_per_minute"] = 100
    with ScriptedProvider() as provider:
        server = Server(tmp_path_factory.mktemp("home"), provider, MOFOX_BURST_SECONDS=0, **QUICK)
        for name, values in settings.items():
            (folder := server.home / "config" / "plugins" / name).mkdir(parents=True)
            (folder / "config.toml").write_text(tomlkit.dumps(values), encoding="utf-8")
        for name, source in {"diary": DIARY, "clumsy": CLUMSY, "silent": ""}.items():
            write_plugin(server.plugins, name, source)
        with server:
            server.set_policy("notes:action:save_note", "on")
            yield server


@pytest.fixture
def server(own):
    own.provider.reset()
    own.provider.responder = retelling
    printed = len(own.output)
    yield own
    assert " ERROR " not in own.output[printed:], own.output[printed:]


@pytest.fixture(scope="module")
def admin(own):
    return Login(own)


def erase(server, platform, sender_id):
    answer = server.api.post("people/erase", json={"platform": platform, "sender_id": str(sender_id)})
    return answer.raise_for_status().json()


def assert_gone(server, text=SECRET):
    assert not tables_with(server, text)
    # An admin's access lists are named in the report, and not edited.
    assert not {name for name in files_with(server, text) if not name.startswith("config/")}


def turns_found(admin, query):
    return re.findall(r'href="/traces/\w{20,}/"', admin.get(f"/traces/?q={query}").text)


def pending(server):
    return eventually(lambda: server.items("calls", status="pending"))[0]["id"]


def settle(server):
    busy = "SELECT 1 FROM components_message WHERE state IN ('received', 'unread')"
    eventually(lambda: not server.query(f"{busy} UNION SELECT 1 FROM components_turn WHERE ended_at IS NULL"))


def ask(server, chat, text, user, **options):
    answered = len(chat.texts())
    chat.say(text, user, mention=chat.is_group, **options)
    chat.wait(answered + 1)
    settle(server)


def speak_everywhere(server, admin, qq):
    """Alice writes in private and in a group with Bob, and the team copies both. Returns the group."""
    private, group = peers.Chat(qq, False, ALICE), peers.Chat(qq, True)
    alice = {"sender": {"user_id": ALICE, "nickname": f"Alice {SECRET}", "role": "member"}}
    ask(server, group, "Bob here, before she came", BOB)
    ask(server, private, f"Note: privately {SECRET}", ALICE, **alice)
    picture = {"type": "image", "data": {"url": f"base64://{base64.b64encode(large_picture()).decode()}"}}
    at_bot = {"type": "at", "data": {"qq": str(qq.account)}}
    words = {"type": "text", "data": {"text": f"{LOCKER}\n"}}
    ask(server, group, LOCKER, ALICE, message_id=41, message=[at_bot, words, picture], **alice)
    ask(server, group, f"Note: the key lies in {SECRET}", ALICE, **alice)
    ask(server, group, "Bob here. Note: Bob buys the milk", BOB)
    ask(server, group, "Bob here. List the notes", BOB)
    quoted = alice | {"group_id": group.id, "message": [words, picture]}
    qq.answers[41] = {"status": "ok", "retcode": 0, "data": quoted}
    ask(server, group, "Bob here. Repeat her", BOB, reply_to=41)
    ask(server, group, f"Drop: {SECRET} one", ALICE, **alice)
    server.api.post(f"calls/{pending(server)}/approve").raise_for_status()
    eventually(lambda: server.query("SELECT 1 FROM components_message WHERE role = 'system'"))
    settle(server)
    ask(server, group, f"Drop: {SECRET} two", ALICE, **alice)
    group.say(f"An aside on {SECRET}", ALICE, **alice)
    while not server.query("SELECT 1 FROM components_recordentry WHERE kind = 'summary'"):
        ask(server, group, LONG, BOB)
    admin.post("/policies/senders/set/", platform="qq", sender_id=ALICE, level=3).raise_for_status()
    for chat in (private, group):
        answers = "SELECT turn_id FROM components_message WHERE stream_id = ? AND role = 'bot' ORDER BY id"
        copy_everywhere(admin, chat.stream_id, server.query(answers, chat.stream_id)[-1][0])
    settle(server)
    return group


def check_export(exported):
    assert exported["person"]["level"] == "operator"
    assert exported["private_chats"][0]["messages"][0]["text"] == f"Note: privately {SECRET}"
    assert LOCKER in exported["groups"][0]["messages"][0]["text"]
    assert base64.b64decode(exported["groups"][0]["attachments"][0]["base64"]) == large_picture()
    assert exported["decisions"][0]["after"] == {"containing": f"{SECRET} one"}
    from_plugins = exported["plugins"]["data"]
    notes = from_plugins["notes:event_handler:personal_data"]
    assert notes == [f"privately {SECRET}", f"the key lies in {SECRET}"]
    assert from_plugins["diary:event_handler:diary"]["sender_id"] == str(ALICE)
    assert "Bob" not in json.dumps(exported)


def test_a_person_is_exported_and_then_erased_everywhere(server, admin):
    with peers.OneBotClient(server) as qq:
        group = speak_everywhere(server, admin, qq)
        planted = "message messagedetail recordentry turn sentrequest call auditentry check person stream"
        assert {f"components_{name}" for name in planted.split()} <= tables_with(server, SECRET)
        assert "data/notes/notes.sqlite3" in files_with(server, SECRET)
        assert list((server.home / "media").glob("*.scaled"))
        bobs = "SELECT message_id, text FROM components_message WHERE sender_id = ? AND stream_id = ?"
        before = sorted(server.query(bobs, str(BOB), group.stream_id))
        check_export(server.api.get("people/export", params={"platform": "QQ", "sender_id": ALICE}).json())

        indexed_secret = scrambled(SECRET)
        assert turns_found(admin, SECRET)
        assert "components_turnwords" in tables_with(server, indexed_secret)

        report = erase(server, "qq", ALICE)
        assert turns_found(admin, "Repeat her")
        assert not turns_found(admin, SECRET)
        assert_gone(server, indexed_secret)
        assert_gone(server)
        assert_gone(server, str(ALICE))
        assert not list((server.home / "media").iterdir())
        assert not server.items("calls", status="pending")
        assert sorted(server.query(bobs, str(BOB), group.stream_id)) == before
        assert report["erased"]["Conversations"] == 1
        assert report["erased"]["Forks and replays"] == 6
        assert "diary: a printed copy" in report["not_reached"]
        assert any(line.endswith("nothing: clumsy, silent.") for line in report["not_reached"])

        server.provider.reset()
        server.provider.responder = retelling
        ask(server, group, "Bob here. List the notes", BOB)
        requests = json.dumps(server.provider.requests)
        assert "Bob buys the milk" in requests
        assert SECRET not in requests
        assert str(ALICE) not in requests

    turns = server.query("SELECT id, spans FROM components_turn ORDER BY started_at")
    first = server.api.get(f"turns/{turns[0][0]}")
    assert '"system"' in first.text, "A trace from before she came is whole."
    assert any("Bob here. Repeat her" in spans and "A person was erased" in spans for _, spans in turns)
    if (server.home / "console.sqlite3").exists():
        assert files_with(server, "only the first lines of other"), "The search of files sees into traces."
    for turn_id, spans in turns[:6]:
        assert admin.get(f"/traces/{turn_id}/").status_code == 200
        for span in (one for one in json.loads(spans) if one["kind"] == "model"):
            assert admin.get(f"/traces/{turn_id}/spans/{span['id']}/").status_code == 200


def test_a_conversation_goes_with_its_copies_and_the_audited_arguments_of_pruned_calls(server, admin):
    chat, other = server.chat(), server.chat()
    other.say("Note: this one stays", sender="stays")
    turn = chat.say(f"Note: {SECRET}", sender=SECRET)
    copy_everywhere(admin, chat.stream_id, turn["id"])
    chat.say(f"Drop: {SECRET} one", sender=SECRET)
    server.api.post(f"calls/{pending(server)}/reject", json={}).raise_for_status()
    settle(server)
    server.shell(f"""
        from datetime import timedelta
        from django.db.models import F
        from components.conversation.archive import prune_some
        from components.models import Turn
        from django.utils import timezone
        Turn.objects.filter(stream="{chat.stream_id}").update(started_at=F("started_at") - timedelta(days=9))
        prune_some(timezone.now() - timedelta(days=8))
    """)
    assert not chat.calls()
    assert "components_auditentry" in tables_with(server, SECRET)

    answer = admin.post(f"/conversations/{chat.stream_id}/erase/", confirmed="yes")
    assert_gone(server)
    assert "Backups" in admin.get(answer.headers["HX-Redirect"]).text
    assert answer.headers["HX-Redirect"] in admin.get("/settings/audit/").text
    assert other.say("/notes", sender="stays")["replies"] == ["- this one stays"]


def test_a_conversation_is_erased_during_its_replay(server, admin):
    chat, gate = server.chat(), threading.Event()
    turn = chat.say(LOCKER)
    server.provider.reset()
    server.provider.script(held(say(SECRET), gate))
    with ThreadPoolExecutor() as pool:
        replaying = pool.submit(admin.post, f"/traces/{turn['id']}/replay/")
        eventually(lambda: server.provider.requests)
        server.api.post(f"streams/{chat.stream_id}/erase").raise_for_status()
        gate.set()
        assert "erased during the replay" in replaying.result().text
    assert_gone(server)


def test_an_erasure_outlives_a_hang_up_and_lets_another_persons_answer_finish(server):
    group, gate = server.chat(chat_type="group"), threading.Event()
    group.say(LOCKER, sender="leaves", mentioned=True)
    server.provider.reset()
    server.provider.script(held(say(f"Here you are. {LOCKER}"), gate))
    group.post("Bob here", sender="bob", mentioned=True)
    eventually(lambda: server.provider.requests)

    unfinished = "SELECT 1 FROM components_auditentry WHERE action = 'person erased' AND after IS NULL"
    body = json.dumps({"platform": "web", "sender_id": "api:leaves"})
    head = f"POST /api/v1/people/erase HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(f"{head}Authorization: {server.api.headers['Authorization']}\r\n\r\n{body}".encode())
        eventually(lambda: server.query(unfinished))
    server.api.get("plugins")  # By its answer the server has noticed the hang-up.
    gate.set()
    eventually(lambda: not server.query(unfinished))
    assert_gone(server)
    assert [message["text"] for message in group.messages()] == ["Bob here", "Here you are. [erased]"]


def test_nothing_is_approved_or_scheduled_behind_an_erasure(server):
    group, gate = server.chat(chat_type="group"), threading.Event()
    group.say(f"Drop: {SECRET}", sender="leaves", mentioned=True)
    ((waiting,),) = server.query("SELECT id FROM components_call WHERE status = 'pending'")
    server.provider.reset()
    reminding = call("action-set_reminder", when=f"{date.today().year + 2}-01-01 09:00", text=SECRET)
    server.provider.script(held(reminding, gate), say("I will."))
    group.post("Remind me", sender="leaves", mentioned=True)
    eventually(lambda: server.provider.requests)

    with ThreadPoolExecutor(1) as pool:
        erasing = pool.submit(erase, server, "web", "api:leaves")
        try:
            eventually(lambda: not server.query("SELECT 1 FROM components_call WHERE status = 'pending'"))
            assert server.api.post(f"calls/{waiting}/approve").status_code == 409
        finally:
            gate.set()
    assert "[succeeded]" in server.provider.requests[-1]["messages"][-1]["content"]
    assert erasing.result()["erased"]["Reminders and schedules"] == 1
    assert_gone(server)


def test_a_summary_that_is_being_written_leaves_nothing(server):
    group, gate, asked = server.chat(chat_type="group"), threading.Event(), threading.Event()

    def slow_to_summarise(body):
        if "You keep the memory" not in json.dumps(body):
            return retelling(body)
        asked.set()
        return held(retelling(body), gate)

    server.provider.responder = slow_to_summarise
    group.say("Bob here", sender="bob", mentioned=True)
    group.say(LOCKER, sender="summed", mentioned=True)
    while not asked.is_set():
        group.say(LONG, sender="bob", mentioned=True)
    erase(server, "web", "api:summed")
    gate.set()
    background = "SELECT 1 FROM components_turn WHERE stream_id = ? AND director = ''"
    eventually(lambda: server.query(background, group.stream_id))
    assert_gone(server)


def test_an_erased_conversation_loses_its_own_persona_at_once(server, admin):
    (chat := server.chat("themed")).say("hello")
    admin.post("/settings/personas/new/save/", name="themed", nickname="Quillon")
    ((persona,),) = server.query("SELECT id FROM components_persona WHERE name = 'themed'")
    admin.post(f"/conversations/{chat.stream_id}/assign/", persona=persona)

    def is_in_character():
        chat.say("who are you?")
        return "Quillon" in server.provider.requests[-1]["messages"][0]["content"]

    assert is_in_character()
    server.api.post(f"streams/{chat.stream_id}/erase").raise_for_status()
    assert not is_in_character()


def test_erasing_lifts_no_restriction_unasked(server, admin):
    chat, risky = server.chat("guarded"), "notes:action:erase_notes"
    chat.say("hello", sender="pest")
    admin.post("/policies/senders/set/", platform="guarded", sender_id="api:pest", level=1).raise_for_status()
    chat.set_policy(risky, "on")
    chat.set_policy(risky, "off", stream_id=chat.stream_id)
    who = {"platform": "guarded", "sender_id": "api:pest"}
    refused = server.api.post("people/erase", json=who)
    assert (refused.status_code, risky in refused.text, len(chat.messages())) == (409, True, 2)
    form = {"platform": "guarded", "id": "api:pest"}
    assert "deleted for good" in admin.post("/people/person/erase/", **form).text
    assert "without asking" in admin.post("/people/person/erase/", **form, confirmed="yes").text

    report = server.api.post("people/erase?accept_risk=true", json=who).json()
    assert any("lifts no restriction" in line for line in report["not_reached"])
    assert chat.say("hello", sender="pest")["level"] == "guest"


def test_only_an_admin_exports_or_erases_and_copies_from_upgrades_are_named(server):
    who = {"platform": "web", "sender_id": "nobody"}
    with server.client("--role", "approver") as approver:
        assert approver.get("people/export", params=who).status_code == 403
        assert approver.post("people/erase", json=who).status_code == 403
    assert server.api.post("streams/unknown/erase").status_code == 404
    (server.home / "backups").mkdir(exist_ok=True)
    (server.home / "backups" / "before-migrating-0001_initial.sqlite3").touch()
    report = erase(server, **who)
    assert report["erased"] == {}
    assert any("before-migrating-0001_initial.sqlite3" in line for line in report["not_reached"])


def test_an_erasure_that_was_cut_short_finds_the_rest_of_a_private_chat(own_server):
    server = own_server()
    turn = server.chat().say(LOCKER, sender="leaves")
    # A row that refers to the trace stops the erasure there, as a crash would.
    server.query("CREATE TABLE obstacle (turn_id varchar(32) REFERENCES components_turn (id))")
    server.query("INSERT INTO obstacle VALUES (?)", turn["id"])
    assert server.api.post(
        "people/erase", json={"platform": "web", "sender_id": "api:leaves"}
    ).is_server_error
    server.query("DROP TABLE obstacle")
    report = erase(server, "web", "api:leaves")
    assert_gone(server)
    assert (report["erased"]["Messages"], report["erased"]["Conversations"]) == (1, 1)
    assert "notes" not in str(report["not_reached"])
