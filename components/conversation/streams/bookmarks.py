"""Keeping a stream in memory true while other processes work on it too."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import IntegrityError

from components.conversation.history.store import DEALT_WITH
from components.conversation.streams.live_stream import LiveStream
from components.models import Message, PolicyVersion, Process, Progress, Stream, Turn
from components.models.statements import fetch, insert, select, table

_AS_IT_STANDS = f"""
    SELECT process, has_generator, policy.version
    FROM (SELECT coalesce(max(number), 0) AS version FROM {table(PolicyVersion)}) policy
    LEFT JOIN {table(Progress)} ON stream_id = %s
"""
_STILL_DRAINED_BY = f"""
    id = %s AND (SELECT process FROM {table(Progress)} WHERE stream_id = %s) IS NOT DISTINCT FROM %s
"""
_TAKING_OVER = "(stream_id) DO UPDATE SET process = excluded.process, has_generator = false"
_LATER_MESSAGES = f"""
    SELECT id, state, EXISTS (SELECT 1 FROM {table(Turn)} WHERE id = later.turn_id AND process = %s)
    FROM {table(Message)} later WHERE stream_id = %s AND id > %s ORDER BY id
"""


@dataclass
class Bookmark:
    """How far a stream in memory has followed the database."""

    process: int | None
    """Who had drained it last. While that holds, only messages and settings can have been added."""
    message: int


@dataclass(frozen=True)
class News:
    row: Stream
    last_message: int
    messages: list[Message]

    def apply_to(self, stream: LiveStream, bookmark: Bookmark) -> None:
        stream.is_stale |= stream.row.time_zone != self.row.time_zone
        vars(stream.row).update(vars(self.row))
        stream.may_have_approved_calls, bookmark.message = True, self.last_message
        for row in self.messages:
            stream.record.add_message(row)


def place_bookmark(stream_id: str) -> Bookmark | None:
    """Before the stream is loaded. None while another worker may be changing it. For the database thread."""
    ((process, _, _),) = fetch(_AS_IT_STANDS, stream_id)
    if _is_another_living(process):
        return None
    ((latest,),) = fetch(f"SELECT max(id) FROM {table(Message)} WHERE stream_id = %s", stream_id)
    return Bookmark(process, latest or 0)


def read_news(stream_id: str, bookmark: Bookmark) -> News | None:
    """What others have added. None if the stream must be loaded again. For the database thread."""
    if not (rows := select(Stream, _STILL_DRAINED_BY, stream_id, stream_id, bookmark.process)):
        return None
    later = fetch(_LATER_MESSAGES, settings.PROCESS_ID, stream_id, bookmark.message)
    theirs: list[Message] = []
    if keys := [key for key, state, is_ours in later if state in DEALT_WITH and not is_ours]:
        theirs += Message.objects.filter(pk__in=keys).select_related("detail").order_by("pk")
    return News(rows[0], later[-1][0] if later else bookmark.message, theirs)


@dataclass(frozen=True)
class Claim:
    previous: int | None
    policy_version: int = 0
    is_kept: bool = False
    """The chatter's generator lives in the previous worker, which should therefore go on draining it."""


def claim(stream_id: str) -> Claim:
    """Only for the holder of the stream's job. For the database thread."""
    ((previous, has_generator, policy_version),) = fetch(_AS_IT_STANDS, stream_id)
    if has_generator and _is_another_living(previous):
        return Claim(previous, is_kept=True)
    if previous != settings.PROCESS_ID:
        with suppress(IntegrityError):  # The stream has been erased.
            insert(Progress(stream_id=stream_id, process=settings.PROCESS_ID), on_conflict=_TAKING_OVER)
    return Claim(previous, policy_version)


def disown(stream_id: str) -> None:
    """After a change to its past: another worker that holds it in memory loads it again."""
    no_one = -1 - secrets.randbits(52)  # Never the same, since a bookmark may hold the last.
    theirs = Progress.objects.filter(pk=stream_id).exclude(process=settings.PROCESS_ID)
    theirs.update(process=no_one, has_generator=False)


def _is_another_living(process: int | None) -> bool:
    return process not in (None, settings.PROCESS_ID) and any(one.id == process for one in Process.living())
