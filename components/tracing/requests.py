"""Storing what a turn's model requests held, and putting it back into their spans.

A request mostly repeats the one before it. So its span is stored without its input, and a `SentRequest` has
what is new in that. All of this but `is_request` is for the database thread.
"""

import hashlib
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection

from components.models import SentRequest, Turn
from components.models.fields import dump_json
from components.models.statements import fetch, insert, table
from components.models.turns import pieces_of_request
from components.tracing.spans import StoredSpan

# Showing a request reads the row of each that it builds on.
_LONGEST_CHAIN = 500
_REMEMBERED_SERIES = 256
_LATEST = f"""
    SELECT sent.id, sent.depth FROM {table(SentRequest)} sent
    JOIN {table(Turn)} turn ON turn.id = sent.turn_id
    WHERE sent.series = %s ORDER BY sent.id DESC LIMIT 1
"""
# Whatever deletes a request locks its turn first. So nothing comes to build on one that is about to go.
_UNLESS_IT_IS_GOING = "FOR KEY SHARE SKIP LOCKED"


class _Stored(NamedTuple):
    id: int
    depth: int
    digests: list[bytes]


@lru_cache(_REMEMBERED_SERIES)
def _remembered(series: int) -> dict[int, list[bytes]]:
    """The digests of the last request that this process stored, by its id. They save reading its chain."""
    return {}


def is_request(span: StoredSpan) -> bool:
    return span["kind"] == "model" and isinstance(span["input"], dict) and "messages" in span["input"]


def store_requests(turn: Turn, spans: list[StoredSpan]) -> None:
    latest: dict[str, _Stored] = {}
    for span in spans:
        name = span["name"]
        series = int.from_bytes(_digest(f"{turn.stream_id} {name}".encode())[:8], signed=True)
        latest[name] = stored = _store(turn, span, series, latest.get(name) or _latest_of(series))
        remembered = _remembered(series)
        remembered.clear()
        remembered[stored.id] = stored.digests


def _latest_of(series: int) -> _Stored | None:
    lock = _UNLESS_IT_IS_GOING if connection.features.has_select_for_update else ""
    for key, depth in fetch(_LATEST + lock, series):
        if depth < _LONGEST_CHAIN:
            return _Stored(key, depth, _remembered(series).get(key) or _digests_of(pieces_of_request(key)))
    return None


def _store(turn: Turn, span: StoredSpan, series: int, base: _Stored | None) -> _Stored:
    rest = dict(span["input"])
    pieces = [*rest.pop("messages"), rest]
    digests = _digests_of(pieces)
    row = SentRequest(turn_id=turn.id, span=span["id"], series=series, parts=pieces)
    if base and base.depth < _LONGEST_CHAIN:
        row.base_id, row.depth, row.parts = base.id, base.depth + 1, _parts(pieces, digests, base.digests)
    insert(row)
    return _Stored(row.pk, row.depth, digests)


def load_requests(turn: Turn, only_span: int | None = None) -> Turn:
    """Give a stored turn's spans the inputs that are kept apart."""
    for request_id, span_id in SentRequest.objects.filter(turn=turn.id).values_list("pk", "span"):
        is_wanted = only_span in (None, span_id) and span_id < len(turn.spans)
        # There are none if it has been erased just now.
        if is_wanted and (pieces := pieces_of_request(request_id)):
            *messages, rest = pieces
            turn.spans[span_id]["input"] = {"messages": messages, **rest}
    return turn


def forget_requests(turn: Turn) -> None:
    SentRequest.objects.filter(turn=turn.id).delete()


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=12).digest()


def _digests_of(pieces: list[Any]) -> list[bytes]:
    return [_digest(dump_json(piece)) for piece in pieces]


def _parts(pieces: list[Any], digests: list[bytes], earlier: list[bytes]) -> list[Any]:
    """The pieces, with [start, stop] in place of each run that the earlier request has too."""
    places = {digest: place for place, digest in reversed(list(enumerate(earlier)))}
    parts: list[Any] = []
    run: list[int] | None = None
    for piece, digest in zip(pieces, digests, strict=True):
        if run and run[1] < len(earlier) and earlier[run[1]] == digest:
            run[1] += 1
        else:
            run = [places[digest], places[digest] + 1] if digest in places else None
            parts.append(run or piece)
    return parts
