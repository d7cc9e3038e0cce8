"""A decision on small talk is dropped when someone addresses the bot, since its model may be slow."""

from django.db.models import Q
from django.utils.translation import gettext_noop

from components.conversation.streams.live_stream import LiveStream
from components.conversation.turns.chatter_run import Ending
from components.models import Message, Turn, database
from components.sdk.platforms.adapter import names_the_bot
from components.tracing.background import Background

_checks = Background(gettext_noop("putting a mention before small talk"))


def look_for_a_mention(stream: LiveStream) -> None:
    """Call it when a stream is woken, and when its chatter's step begins."""
    if stream.pacing.is_joining:
        _checks.spawn(_give_way(stream))


async def _give_way(stream: LiveStream) -> None:
    scope = stream.turn
    waiting = Message.UNANSWERED & Q(stream_id=stream.row.id)
    later = await database.read(list, Message.objects.filter(waiting).exclude(pk__in=stream.inbox.known))
    is_addressed = any(
        stream.inbox.addresses_bot(row) or names_the_bot(row.text, row.stream_id) for row in later
    )
    if is_addressed and scope and stream.turn is scope and stream.run and _is_deciding(stream):
        scope.trace.turn.status = Turn.Status.STOPPED
        scope.trace.turn.result = "Started again, with a message that addresses the bot"
        stream.run.interrupt(Ending.MERGED)


def _is_deciding(stream: LiveStream) -> bool:
    """Only a new generator that has neither decided nor acted loses nothing by it."""
    if not (stream.pacing.is_joining and stream.turn and stream.run and stream.run.is_in_first_step):
        return False
    return not (stream.turn.trace.turn.decision or stream.turn.sent or stream.turn.calls)
