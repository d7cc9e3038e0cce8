import json
import shutil
import sqlite3
import stat
from contextlib import closing, suppress
from zipfile import ZipFile

import psycopg

from tests.faults.blows import locked_database
from tests.operations.support import files_in, on_sqlite, query, run_all
from tests.promises.released_home import BACKUP
from tests.support.provider import ScriptedProvider, say
from tests.support.server import Server


def rows_in(home):
    """Every row as SQLite holds it. Columns and keys may change order, but not in a trace or a call."""

    def comparable(value):
        with suppress(ValueError):
            return json.loads(value) if str(value).startswith(("{", "[")) else value
        return value

    def rows_of(table):
        listed = query(database, f"SELECT name FROM pragma_table_info('{table}') ORDER BY pk = 0, name")
        columns = ", ".join(f'"{name}"' for (name,) in listed)
        rows = query(database, f"SELECT {columns} FROM {table} ORDER BY 1")
        return [[*map(comparable, row)] for row in rows]

    database = home / "console.sqlite3"
    names = query(database, "SELECT name FROM sqlite_master WHERE type = 'table'")
    tables = {
        name: rows_of(name) for (name,) in names if name not in ("django_migrations", "sqlite_sequence")
    }
    verbatim = "SELECT spans FROM components_turn UNION SELECT arguments FROM components_call"
    return tables | {"verbatim": sorted(query(database, verbatim))}


def test_a_home_can_be_backed_up_while_it_serves(home, tmp_path):
    with ScriptedProvider() as provider, on_sqlite(home, provider) as server:
        provider.script(say("None."))
        server.chat().say("My notes?")

        live = tmp_path / "live.zip"
        # With writers in the middle of their work, in a plugin's database and in the console's.
        with closing(sqlite3.connect(home / "data/open.db")) as plugins_own, locked_database(server):
            plugins_own.executescript(
                "PRAGMA journal_mode=WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1);"
                "BEGIN; INSERT INTO t VALUES (2)"
            )
            _, refused = run_all(server, ["backup", live], ["restore", live, "--replace"])
    assert "A server is running" in refused
    assert stat.S_IMODE(live.stat().st_mode) == 0o600
    with ZipFile(live) as archive:
        assert query(archive.extract("home/data/open.db", tmp_path), "SELECT n FROM t") == [(1,)]
        assert not [name for name in archive.namelist() if name.endswith(("-wal", "-shm", ".lock"))]
        assert b"My notes?" in archive.read("tables/components_message.jsonl")


def test_a_move_to_postgresql_and_back_changes_nothing(home, postgres, tmp_path):
    (home / "data/run.sh").touch(mode=0o700)
    (home / "data/shortcut").symlink_to(home / "data/run.sh")
    (tmp_path / "outside.txt").write_text("kept")
    (home / "data/outside").symlink_to(tmp_path / "outside.txt")
    (home / "data/circle").symlink_to(home)
    there, back, url = tmp_path / "there.zip", tmp_path / "back.zip", postgres.new_database()
    assert "in a circle" in on_sqlite(home).run("backup", str(there)).stdout

    on_postgres = Server(tmp_path / "postgres", DATABASE_URL=None)
    (on_postgres.home / ".env").write_text(f"DATABASE_URL={url}\n")
    _, occupied, busy, replaced, _ = run_all(
        on_postgres,
        ["restore", there],
        ["restore", there],
        f"import psycopg; other = psycopg.connect({url!r})",
        ["restore", there, "--replace"],
        "from components.operations.backup.tables import other_sessions",
        "other.close()\nwhile other_sessions(): ...",
        ["restore", there, "--replace"],
        ["backup", back],
    )
    assert "Add --replace" in occupied
    assert "other sessions" in busy
    with psycopg.connect(url) as database:
        schema = replaced.split("in the schema ")[1].split(".")[0]
        assert database.execute(f"SELECT username FROM {schema}.components_user").fetchall() == [("admin",)]
        last, following = database.execute(
            "SELECT max(id), nextval('components_message_id_seq') FROM components_message"
        ).fetchone()
        assert following == last + 1
        assert database.execute("SELECT expires_at FROM components_grant").fetchone()[0].microsecond == 678901

    returned = on_sqlite(tmp_path / "sqlite")
    assert "Left out of the restored .env: DATABASE_URL" in returned.run("restore", str(back)).stdout
    assert rows_in(returned.home) == rows_in(home)
    assert files_in(returned.home) == files_in(home) | {".env": b""}
    assert (returned.home / "data/shortcut").resolve() == returned.home / "data/run.sh"
    modes = [stat.S_IMODE((returned.home / name).stat().st_mode) for name in ("data/run.sh", "secret_key")]
    assert modes == [0o700, 0o600]

    returned.shell("""
        from components.calls.policy.store import *
        rule = PolicyRule.objects.get()
        set_rules([RuleKey(rule.signature, condition=Condition(**rule.condition))], None, "admin")
        assert not PolicyRule.objects.exists()
    """)


def altered(target, members=None, **fields):
    """The fixture with other members (None removes one), or with fields of its manifest changed."""
    with ZipFile(BACKUP) as source, ZipFile(target, "w") as archive:
        contents = {name: source.read(name) for name in source.namelist()} | (members or {})
        manifest = json.loads(contents["backup.json"])
        manifest |= {name: change(manifest[name]) for name, change in fields.items()}
        for name, content in (contents | {"backup.json": json.dumps(manifest)}).items():
            if content is not None:
                archive.writestr(name, content)
    return target


def without_turns(tables):
    return tables | {"components_turn": tables["components_turn"] | {"rows": 0}}


def test_a_bad_backup_is_refused_and_leaves_the_home_as_it_was(home, tmp_path):
    names = (tmp_path / f"{number}.zip" for number in range(100))
    (cut := next(names)).write_bytes(BACKUP.read_bytes()[:-100])
    (flipped := altered(next(names))).write_bytes(flipped.read_bytes().replace(b"tea,grams", b"tea,grans"))
    one_more = {"files": lambda count: count + 1}
    bad = {
        tmp_path / "absent.zip": "No such file",
        cut: "is damaged",
        flipped: "Bad CRC",
        altered(next(names), {"home/secret_key": None}): "is damaged",
        altered(next(names), {"tables/components_call.jsonl": None}): "It has no tables/components_call",
        altered(next(names), {"tables/components_price.jsonl": b""}): "components_price has 0 rows",
        altered(next(names), {"tables/components_turn.jsonl": b""}, tables=without_turns): "foreign key",
        altered(next(names), format=lambda number: number + 1): "newer version",
        altered(next(names), migrations=lambda known: [*known, ["components", "9999_x"]]): "newer version",
        altered(next(names), {"home/../../../../escaped": b""}, **one_more): "leaves the home",
        altered(next(names), {f"home/{tmp_path}/escaped": b""}, **one_more): "leaves the home",
        altered(next(names), links=lambda _: {"data/up": "../.."}): "leaves the home",
        altered(next(names), {"home/console.sqlite3": b""}, **one_more): "no part of a backup",
    }
    before = files_in(home), rows_in(home)
    *refusals, occupied, existing = run_all(
        on_sqlite(home),
        *(["restore", file, "--replace"] for file in bad),
        ["restore", BACKUP],
        ["backup", cut],
    )
    for printed, cause in zip(refusals, bad.values(), strict=True):
        assert printed.startswith("CommandError")
        assert cause in printed
    assert "Add --replace" in occupied
    assert "exists already" in existing
    assert (files_in(home), rows_in(home)) == before
    assert not (tmp_path / "escaped").exists()


def test_a_restore_that_fails_between_two_moves_is_undone_and_a_killed_one_is_not_served(home, backup):
    (home / "data/later.txt").write_text("written after the backup")
    server, before = on_sqlite(home), (files_in(home), rows_in(home))
    at_the_database = """
import os, sys
def strike(event, arguments):
    if event == "shutil.move" and str(arguments[0]).endswith("restoring/console.sqlite3"):
        {}
sys.addaudithook(strike)
"""
    failing = at_the_database.format("raise OSError('The disk has gone.')")
    (printed,) = run_all(server, failing, ["restore", backup, "--replace"])
    assert "Nothing was restored: The disk has gone." in printed
    assert (files_in(home), rows_in(home)) == before

    restore = f"import django.core.management as m; m.call_command('restore', {str(backup)!r}, '--replace')"
    assert server.run("shell", "-c", at_the_database.format("os._exit(9)") + restore).returncode == 9
    (aside,) = (home / "backups").glob("before_restore_*")
    assert (files_in(aside), rows_in(aside)) == before
    refused, _, tokens = run_all(
        server, ["start", "--port", "0"], ["restore", backup, "--replace"], ["token", "list"]
    )
    assert f"Run it again with --replace. What it had set aside is in {aside}." in refused
    assert tokens == "tests\tadmin\n"


def test_an_older_schema_is_copied_before_it_is_migrated_and_its_backup_is_migrated_forward(home, tmp_path):
    older, database, backups = tmp_path / "older.zip", home / "console.sqlite3", home / "backups"
    shutil.rmtree(backups)
    backups.mkdir()
    for number in range(3):
        (backups / f"before-migrating-000{number}_old.sqlite3").touch()
    *_, newer = run_all(
        on_sqlite(home),
        ["migrate", "contenttypes", "0001"],
        ["backup", older],
        ["token", "list"],
        "from django.db.migrations.recorder import MigrationRecorder as R\n"
        "R.Migration.objects.create(app='components', name='9999_x')",
        ["token", "list"],
    )
    assert "A newer version has migrated this database (components.9999_x)" in newer
    columns = "SELECT name FROM pragma_table_info('django_content_type')"
    (copy,) = (path for path in backups.iterdir() if path.stat().st_size)
    assert ("name",) in query(copy, columns)
    assert ("name",) not in query(database, columns)
    assert len(list(backups.iterdir())) == 3

    assert on_sqlite(tmp_path / "new").run("restore", str(older)).returncode == 0
    assert ("name",) not in query(tmp_path / "new/console.sqlite3", columns)
    assert rows_in(tmp_path / "new")["components_message"] == rows_in(home)["components_message"]
