"""A new database gets its tables from the models. They must be those that the migrations give."""

import json
import re
from pathlib import Path

import pytest

from tests.support.server import Server

_ON_POSTGRES = [
    # Django's own migration and model disagree on the width of one id, in a table that is not used.
    """SELECT table_name, column_name, data_type, character_maximum_length, numeric_precision, numeric_scale,
        is_nullable, column_default, is_identity, generation_expression, collation_name
    FROM information_schema.columns WHERE table_schema = 'public'
        AND (table_name, column_name) != ('auth_group_permissions', 'id')""",
    # PostgreSQL makes up the names of a column's own constraints. Django looks them up by their columns.
    """SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace""",
    """SELECT indexdef FROM pg_indexes
    WHERE schemaname = 'public' AND indexname NOT IN (SELECT conname FROM pg_constraint)""",
    "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
    "SELECT viewname, definition FROM pg_views WHERE schemaname = 'public'",
]
_ROWS = [
    "SELECT app, name FROM django_migrations",
    "SELECT app_label, model FROM django_content_type",
    "SELECT codename, name FROM auth_permission",
]


def sqlite_schema(server):
    """Each statement in pieces, since the order of a table's columns may differ."""
    statements = server.query("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {
        (name, piece)
        for kind, name, sql in statements
        for piece in (re.split(r', (?="|CONSTRAINT)| \((?=")', sql[:-1]) if kind == "table" else [sql])
    }


def postgres_schema(server):
    return {row for query in _ON_POSTGRES for row in server.query(query)}


def rows(server):
    """Not those in which SQLite keeps its own books."""
    tables = [name for name in server.database.tables() if not name.endswith(("_sequence", "_data", "_idx"))]
    counts = {(name, *server.query(f"SELECT count(*) FROM {name}")[0]) for name in tables}
    return counts | {row for query in _ROWS for row in server.query(query)}


def new_server(folder, postgres):
    return Server(folder, DATABASE_URL=postgres.new_database() if postgres else None)


@pytest.fixture(scope="module", params=["SQLite", "PostgreSQL"])
def postgres_or_not(request):
    return request.param == "PostgreSQL" and request.getfixturevalue("postgres")


@pytest.fixture(scope="module")
def migrated(tmp_path_factory, postgres_or_not):
    """A server that has had every migration, which takes seconds, and what became of a turn on the way."""
    server = new_server(tmp_path_factory.mktemp("migrated"), postgres_or_not)
    read = server.shell(Path(__file__).with_name("migrating_a_turn.py").read_text(encoding="utf-8"), 300)
    return server, json.loads(read)


def test_they_are_as_the_migrations_make_them(tmp_path, postgres_or_not, migrated):
    schema = postgres_schema if postgres_or_not else sqlite_schema
    server = new_server(tmp_path, postgres_or_not)
    ran = server.run("token", "list", timeout=300)
    assert ran.returncode == 0, ran.stderr

    direct, by_steps = (schema(one) | rows(one) for one in (server, migrated[0]))
    assert ("components", "0001_initial") in direct
    assert direct == by_steps, (
        f"Only from the migrations: {by_steps - direct}\nOnly from the models: {direct - by_steps}\n"
        "Bring components/host/server/new_tables.py up to date."
    )


def test_what_earlier_versions_stored_and_indexed_opens_and_is_found(migrated):
    asked = {"role": "user", "content": 'Where is "C:\\茶"?'}
    assert migrated[1] == {
        "shown": ["notes:tool:search_notes"],
        "requests": [[asked], [asked, {"role": "user", "content": "And now?"}]],
        "turns found": ["old", "later", "later"],
        "messages found": [7, 1],
        "entries": [[2, 1], [0, 0]],
    }
