"""Asks the database's own full-text index which entries have a token: FTS5 on SQLite, GIN on PostgreSQL."""

import json
from collections.abc import Sequence
from typing import Any

import orjson
from django.db import connection

from components.models import statements

Tokens = Sequence[str]
"""An entry must have all of them."""

_ON_SQLITE = """
    SELECT (
        SELECT {result} FROM (
            SELECT rowid AS id FROM components_searchwords WHERE components_searchwords MATCH wanted.value
            {order} LIMIT %s
        )
    ) FROM json_each(%s) AS wanted ORDER BY wanted.key
"""
# The planner cannot know how rare a token is. Left alone it may read the table, or compile the query.
_ON_POSTGRESQL = """
    SET LOCAL enable_seqscan = off; SET LOCAL jit = off;
    SELECT (
        SELECT {result} FROM (
            SELECT id FROM components_searchentry
            WHERE array_to_tsvector(string_to_array(btrim(encode(words, 'hex'), 'f'), 'f')) @@ wanted.query
            LIMIT %s
        ) AS found
    ) FROM unnest(%s::tsquery[]) WITH ORDINALITY AS wanted(query, position) ORDER BY wanted.position
"""
_TURNS_ON_SQLITE = """
    SELECT rowid FROM components_turnbeginnings WHERE components_turnbeginnings MATCH %s
    ORDER BY rowid DESC LIMIT %s
"""
_TURNS_ON_POSTGRESQL = """
    SET LOCAL enable_seqscan = off; SET LOCAL jit = off;
    SELECT id FROM components_turnwords WHERE components_beginnings(words) @> %s::text[] LIMIT %s
"""


def entries_with(wanted: Sequence[Tokens], most: int) -> list[list[int]]:
    """For each group of tokens, the ids of at most so many entries."""
    on_sqlite = _ON_SQLITE.format(result="json_group_array(id)", order="ORDER BY rowid DESC")
    on_postgresql = _ON_POSTGRESQL.format(result="coalesce(json_agg(id)::text, '[]')")
    return [orjson.loads(ids) for ids in _ask(on_sqlite, on_postgresql, wanted, most)]


def counts_of(wanted: Sequence[Tokens], most: int) -> list[int]:
    """For each group of tokens, how many entries have it, up to so many."""
    on_sqlite = _ON_SQLITE.format(result="count(*)", order="")
    return _ask(on_sqlite, _ON_POSTGRESQL.format(result="count(*)"), wanted, most)


def turns_with(beginnings: Sequence[str], most: int) -> list[int]:
    """The ids of at most so many rows of `TurnWords` that have a word with each of these beginnings."""
    if connection.vendor == "sqlite":
        rows = statements.fetch(_TURNS_ON_SQLITE, " ".join(f'"{one}"*' for one in beginnings), most)
    else:
        rows = _fetch_last(_TURNS_ON_POSTGRESQL, list(beginnings), most)
    return [key for (key,) in rows]


def _ask(on_sqlite: str, on_postgresql: str, wanted: Sequence[Tokens], most: int) -> list[Any]:
    if not wanted:
        return []
    if connection.vendor == "sqlite":
        rows = statements.fetch(on_sqlite, most, json.dumps([" ".join(tokens) for tokens in wanted]))
    else:
        rows = _fetch_last(on_postgresql, most, [" & ".join(tokens) for tokens in wanted])
    return [result for (result,) in rows]


def _fetch_last(sql: str, *values: Any) -> list[tuple[Any, ...]]:
    """The rows of the last of several statements."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        while cursor.description is None:
            cursor.nextset()
        return list(cursor.fetchall())


def drop_deleted_tokens() -> None:
    """On SQLite, which keeps them until it next merges. One could test a guessed word against them."""
    for index in ("components_searchwords", "components_turnbeginnings"):
        statements.fetch(f"INSERT INTO {index}({index}) VALUES ('optimize')")
