"""What a power cut must not undo is on the disk first. System calls show it, or PostgreSQL's own account."""

import re

from tests.support import probe
from tests.support.databases import PostgresDatabase
from tests.support.provider import ScriptedProvider, call
from tests.support.server import MANAGE, Server, eventually, installation, write_plugin

# The tracer is a grandchild, so the server keeps its process id, and the tracer ends with it.
STRACE = ["strace", "--daemonize", "--follow-forks", "--seccomp-bpf", "--decode-fds", "--string-limit=4096"]
STRACE += ["--trace=pwrite64,write,fsync,fdatasync"]
SYNCED = re.compile(r"sync\(\d+<[^>]*sqlite3-wal>")
# A deferred trigger runs as the transaction commits, and so sees the setting that the commit obeys.
NOTE_COMMITS = [
    "CREATE TABLE commits (number serial, status text, waits_for_the_disk text)",
    """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO commits VALUES (DEFAULT, NEW.status, current_setting('synchronous_commit'));
        RETURN NULL;
    END $$""",
    """CREATE CONSTRAINT TRIGGER noting AFTER INSERT OR UPDATE OF status ON components_call
        INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.status != 'pending') EXECUTE FUNCTION note()""",
]


def syncs_before_its_start(log, argument):
    """From when the argument is first written to the database, to when the Action notes it."""

    def first(file):
        return next((at for at, line in enumerate(lines) if f"{file}>" in line and argument in line), None)

    eventually(lambda: re.search(rf"\.jsonl>.*{argument}", log.read_text()))
    lines = log.read_text().splitlines()
    return sum(bool(SYNCED.search(line)) for line in lines[first("sqlite3-wal") : first(".jsonl")])


def test_a_start_and_an_approval_are_synced_before_the_action_runs(tmp_path):
    log = tmp_path / "calls.log"
    with ScriptedProvider() as provider:
        server = Server(tmp_path / "home", provider, DATABASE_URL=None)
        write_plugin(server.plugins, "probe", probe.SOURCE)
        server.install()
        server.command, server.cold = [*STRACE, f"--output={log}", *MANAGE], True
        with server:
            chat = server.chat()
            provider.script(call("action-write", text="straight-away"))
            chat.say("Write.")
            assert syncs_before_its_start(log, "straight-away") == 1

            chat.set_policy("probe:action:write", "ask")
            provider.script(call("action-write", text="first-draft"))
            chat.say("Write again.")
            [pending] = chat.calls(status="pending")
            edited = {"arguments": {"text": "as-approved"}}
            server.api.post(f"calls/{pending['id']}/approve", json=edited).raise_for_status()
            assert syncs_before_its_start(log, "as-approved") == 2

            # No other commit pays for it.
            eventually(lambda: len(chat.texts()) == 3)
            before = len(SYNCED.findall(log.read_text()))
            provider.script(call("tool-add", a=1, b=2))
            chat.say("Add.")
            assert len(SYNCED.findall(log.read_text())) == before


def test_postgres_waits_for_the_disk_at_a_start_and_a_decision_even_if_set_not_to(own_server, postgres):
    url = postgres.new_database(installation(postgres)[0].name)
    database = PostgresDatabase(url)
    for statement in [f"ALTER DATABASE {database.name} SET synchronous_commit = off", *NOTE_COMMITS]:
        database.query(statement)
    server = own_server(DATABASE_URL=url)

    def commits_of(reply, decision=None):
        database.query("DELETE FROM commits")
        server.provider.script(reply)
        with server.finishing():
            (chat := server.chat()).say("Go.")
            if decision:
                server.api.post(f"calls/{chat.calls()[0]['id']}/{decision}").raise_for_status()
                eventually(lambda: len(chat.texts()) == 2)
        return database.query("SELECT status, waits_for_the_disk FROM commits ORDER BY number")

    mute, ran = call("action-mute", user="x", minutes=1), [("running", "on"), ("succeeded", "off")]
    assert commits_of(call("action-write", text="x")) == ran
    assert commits_of(mute, "approve") == [("approved", "on"), *ran]
    assert commits_of(mute, "reject") == [("rejected", "on")]


def test_the_log_is_moved_into_the_main_file_long_before_it_is_full(own_server):
    server = own_server(DATABASE_URL=None)
    chat = server.chat()
    chat.say("the-first-words")

    def is_moved_after_one_more_turn():
        chat.say("More.")
        assert (server.home / "console.sqlite3-wal").stat().st_size < 32_000_000
        return b"the-first-words" in (server.home / "console.sqlite3").read_bytes()

    eventually(is_moved_after_one_more_turn)
