"""Traces are compressed on SQLite, and the tests that look for erased text still see it."""

import json

import pytest

from components.models import Stream, Turn
from components.models.statements import fetch
from components.packing import pack, unpack
from tests.support.databases import SqliteDatabase, readable_bytes

SPANS = '[{"id":0,"parent":null,"kind":"send","input":"Zanzibar, 桑给巴尔"}]'


def test_what_was_packed_once_is_still_read():
    """It fails after any change to the dictionary."""
    stored = "78bb3fd322ee235033401d04b3292a31af2a3329b14847e1d9c289cf77cf7cba7dcbd30d53946a630161de1bd0"
    assert unpack(bytes.fromhex(stored)) == SPANS


@pytest.mark.django_db
@pytest.mark.parametrize("times", [0, 1, 5000])
def test_spans_come_back_as_they_were_stored(times):
    spans = json.loads(SPANS) * times
    Stream.objects.create(id="one").turns.create(level=2, spans=spans)
    assert Turn.objects.values_list("spans", "shown").get() == (spans, None)
    assert fetch("SELECT count(*) FROM components_turn WHERE shown IS NULL") == [(1,)]


def test_a_packed_text_is_seen_in_its_row_and_in_a_file_even_if_its_end_is_overwritten(tmp_path):
    database = SqliteDatabase(tmp_path / "some.sqlite3")
    database.query("CREATE TABLE turn (spans text)")
    database.query("INSERT INTO turn VALUES (?)", pack(SPANS.encode()))
    assert database.query("SELECT spans FROM turn") == [(SPANS,)]

    (remnant := tmp_path / "remnant").write_bytes(b"\0" + pack(SPANS.encode())[:-4] + b"\xff" * 99)
    for path in (database.path, remnant):
        assert b"Zanzibar" not in path.read_bytes()
        assert b"Zanzibar" in readable_bytes(path)
