"""What the release stored opens whole: its home folder, and its backup on either database."""

import json
import re
import sqlite3
from contextlib import closing, suppress
from zipfile import ZipFile

import pytest

from tests.promises.released import story
from tests.promises.released_home import BACKUP, HOME, chat_in, serving_released_home, unpack_home
from tests.support.databases import unpacked
from tests.support.provider import ScriptedProvider, call, say
from tests.support.server import ROOT, Server, eventually
from tests.web.support import Login

# Columns that a migration rewrites or drops on purpose, as "table.column". Each needs a test of its own.
MIGRATED = {
    "components_stream.history_after",
    "components_progress.pause",
    "components_message.reply_to",
    *(f"components_summary.{column}" for column in ("stream_id", "first_id", "through", "text")),
}


def rows_in(home):
    """The console's rows, by table and then by primary key. JSON is parsed, since its layout may differ."""

    def parsed(value):
        value = unpacked(value)
        with suppress(ValueError):
            return json.loads(value) if str(value).startswith(("{", "[")) else value
        return value

    tables = {}
    with closing(sqlite3.connect(home / "console.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'components_%'"
        for (table,) in database.execute(names).fetchall():
            keys = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table]).fetchall()
            if not keys:  # A full-text index, of which the release had none.
                continue
            key = keys[0]["name"]
            tables[table] = {
                row[key]: {column: parsed(value) for column, value in dict(row).items()}
                for row in database.execute(f"SELECT * FROM {table}")
            }
    return tables


def lost_from(home, released):
    """The columns in which a value that the release stored is missing or changed."""
    now = rows_in(home)
    return {
        f"{table}.{column}"
        for table, rows in released.items()
        for key, row in rows.items()
        for column, value in row.items()
        if now.get(table, {}).get(key, {}).get(column, ...) != value
    }


@pytest.mark.parametrize("source", ["home", "backup"])
def test_every_stored_value_and_file_is_kept(source, tmp_path):
    released = rows_in(unpack_home(tmp_path / "released"))
    assert all(released.values())

    server = Server(tmp_path / "home", DATABASE_URL=None)
    if source == "home":
        unpack_home(server.home)
    opened = server.run("token", "list") if source == "home" else server.run("restore", str(BACKUP))
    assert opened.returncode == 0, opened.stderr

    assert lost_from(server.home, released) == MIGRATED
    with ZipFile(HOME) as archive:
        for name in archive.namelist():
            if not name.endswith(".sqlite3"):
                assert (server.home / name).read_bytes() == archive.read(name), name


@pytest.fixture(scope="module", params=["the home on SQLite", "the backup on PostgreSQL"])
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    if "SQLite" in request.param:
        with serving_released_home(unpack_home(folder)) as server:
            yield server
        return
    with ScriptedProvider() as provider:
        server = Server(folder, provider, DATABASE_URL=request.getfixturevalue("postgres").new_database())
        restored = server.run("restore", str(BACKUP))
        assert restored.returncode == 0, restored.stderr
        with server:
            yield server


@pytest.fixture
def server(released):
    released.provider.reset()
    yield released
    assert " ERROR " not in released.output


def next_request(server, address):
    """What the model is sent when that conversation goes on, as text."""
    server.provider.script(say("Yes."))
    assert chat_in(server, address).say("Are you there?")["replies"] == ["Yes."]
    return json.dumps(server.provider.requests[0]["messages"], ensure_ascii=False)


def test_no_row_is_missing_and_every_plugin_loads(server, tmp_path):
    for table, rows in rows_in(unpack_home(tmp_path)).items():
        # A start clears away dead processes and their connections. Summaries have moved into the record.
        if table not in ("components_process", "components_connection", "components_summary"):
            assert server.query(f"SELECT count(*) FROM {table}")[0][0] >= len(rows), table
    not_loaded = {one["name"]: one["status"] for one in server.items("plugins") if one["status"] != "loaded"}
    bundled = [json.loads(path.read_bytes()) for path in ROOT.glob("plugins/*/manifest.json")]
    off_at_first = [one["name"] for one in bundled if not one.get("enabled_by_default", True)]
    assert not_loaded == dict.fromkeys(["reminders", *off_at_first], "disabled")


def test_a_conversation_goes_on_and_its_pending_call_can_be_approved(server):
    chat = chat_in(server, story.SHOP)
    assert chat.statuses() == ["succeeded"] * 3 + ["rejected", "pending"]
    assert story.BOOKING_ID in chat.calls()[0]["observation"]

    server.provider.script(call("tool-search_notes"), say("Found."), say("Ordered."))
    chat.say("My notes?")
    assert story.NOTE in chat.calls()[-1]["observation"]
    for said in ("Find the booking for Lin.", story.REJECTION, story.BY_HAND, "Order oolong."):
        assert said in str(server.provider.requests[0])

    server.api.post(f"calls/{chat.calls(status='pending')[0]['id']}/approve").raise_for_status()
    eventually(lambda: "Ordered." in chat.texts())
    assert (server.home / "data/orders.txt").read_text() == "sencha 50.0\noolong 0.1\n"


def test_a_summary_still_stands_for_what_it_covers(server):
    sent = next_request(server, story.LONG)
    assert story.SUMMARY in sent
    assert "That was all." in sent
    assert f"I am member {story.MEMBER_NUMBER}." not in sent


def test_what_was_reset_stays_forgotten(server):
    sent = next_request(server, story.RESET)
    assert story.AFTER_RESET in sent
    assert story.SECRET not in sent


def test_a_timed_wait_goes_on(server):
    waiting = chat_in(server, story.WAITING)
    ((pause,),) = server.query("SELECT pause FROM components_progress WHERE stream_id = ?", waiting.stream_id)
    assert json.loads(pause)["wait"] == 600
    assert json.loads(pause)["origin"]["accounts"] != []
    assert "steeped" in next_request(server, story.WAITING)


def test_the_saved_check_still_runs_on_its_recorded_result(server):
    server.provider.script(call("tool-find_booking", customer="Lin"), say("There."))
    ran = server.run("checks", "run")
    assert (ran.returncode, ran.stdout) == (0, f"ok   {story.CHECK}\n"), ran.stderr
    assert story.BOOKING_ID in str(server.provider.requests[-1])


def test_pages_show_its_conversations_traces_files_and_settings(server):
    admin = Login(server)

    def shown(path):
        return admin.get(path).raise_for_status().text

    shop = chat_in(server, story.SHOP)
    look_up = shop.calls()[0]["turn_id"]
    assert story.BY_HAND in shown(f"/conversations/{shop.stream_id}/")
    ((replay,),) = server.query("SELECT turn_id FROM components_message WHERE text = ?", story.REPLAYED)
    assert story.REPLAYED in shown(f"/traces/{look_up}/replays/?with={replay}")
    assert story.CHECK in shown("/traces/checks/")
    assert f">{story.QQ_BLOCKED}</textarea>" in shown("/registry/plugins/onebot/").replace("\n", "")
    for (turn_id,) in server.query("SELECT id FROM components_turn"):
        assert turn_id in shown(f"/traces/{turn_id}/")

    with ZipFile(HOME) as archive:
        files = {name[6:]: archive.read(name) for name in archive.namelist() if name.startswith("media/")}
    assert len(files) == 3
    assert {name: admin.get(f"/attachments/{name}/").content for name in files} == files


def test_a_stored_key_can_still_be_read(server):
    code = "from components.models import Provider; print(Provider.objects.get().api_key)"
    assert server.shell(code).strip() == story.API_KEY


def test_it_keeps_its_room_for_history_and_is_offered_more(server):
    assert "Keep 6,000" in Login(server).get("/overview/").text


def test_it_keeps_offering_the_examples_on_real_platforms(server):
    page = Login(server).get("/policies/?q=echo_formatter").text
    assert ("Default for low risk" in page, "Playground and API only" in page) == (True, False)


def test_a_conversation_gains_its_calls_and_knows_who_answered_by_hand(server):
    sent = next_request(server, story.SHOP)
    assert re.search(rf"As of [\d: -]+.{{0,200}}{story.BOOKING_ID}", sent)
    assert re.search(rf"answered by hand.{{0,80}}{story.BY_HAND}", sent)


def test_an_operators_result_stays_restricted(server):
    level = "SELECT needed_level FROM components_call WHERE observation LIKE ?"
    assert server.query(level, f"%{story.TAKINGS}%") == [(3,)]


def test_old_messages_are_recalled_up_to_their_reset_and_collecting_facts_waits(server):
    eventually(lambda: not server.query("SELECT 1 FROM components_message WHERE recallable IS NULL"))

    def recalled(address, query):
        return str(server.items(f"streams/{chat_in(server, address).stream_id}/recall", query=query))

    assert story.MEMBER_NUMBER in recalled(story.LONG, story.MEMBER_NUMBER)
    after_the_reset = recalled(story.RESET, f"{story.SECRET} {story.AFTER_RESET}")
    assert (story.AFTER_RESET in after_the_reset, "4471" in after_the_reset) == (True, False)
    assert "Let the bot collect facts" in Login(server).get("/overview/").text
