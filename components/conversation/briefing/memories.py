"""What comes with a question from the conversation's long-term memory."""

from django.conf import settings

from components.conversation.briefing.notes import Question
from components.conversation.hub import Hub
from components.conversation.memory.places import is_followed_here, is_on
from components.conversation.memory.unasked import Recollection, as_the_original_had, id_of, recollect
from components.models import Message, RecordEntry, database
from components.tracing.spans import span

_TRACED_CHARACTERS = 1000


async def bring_memories(hub: Hub, question: Question, tokens: int) -> str:
    """A replay or a Regenerate searches nothing. It gets what its original got."""
    turn, stream = question.turn, question.turn.stream
    if not is_on(hub, stream):
        return ""
    row = hub.streams[stream.id].inbox.rows.get(question.messages[-1].message_id)
    marks = (row and row.marks) or {}
    is_a_copy = bool(stream.replay or marks.get("asked_again"))
    if not (marks.get("recalled") if is_a_copy else _has_anything(hub, question)):
        return ""

    with span("recall", "", {"query": question.text[:_TRACED_CHARACTERS]}) as step:
        if is_a_copy:
            found = await database.read(as_the_original_had, marks["recalled"], question.text)
        else:
            senders = [str(message.sender_id) for message in question.messages]
            room = min(tokens, settings.LIMITS.recall_tokens)
            found = await recollect(hub, stream, question.text, senders, question.held, room)
        step.output = [reasons | {"line": found.line_of(thing)} for thing, reasons in found.things.items()]
        step.details = found.details
    turn.has_more_in_memory |= found.has_more
    turn.recalled |= {id_of(thing): found.line_of(thing) for thing in found.things}
    if row and not is_a_copy and (found.things or found.has_more or "recalled" in marks):
        _keep_note(question, row, found)
    return found.text()


def _has_anything(hub: Hub, question: Question) -> bool:
    """A conversation that fits its room and has no facts pays nothing."""
    stream = question.turn.stream
    return bool(
        question.held.older_before or hub.streams[stream.id].has_facts or is_followed_here(hub, stream)
    )


def _keep_note(question: Question, row: Message, found: Recollection) -> None:
    """It is stored with the turn's next transaction. Copies of the message carry its id along."""
    trace = question.turn.trace
    entry = RecordEntry(
        stream_id=row.stream_id,
        kind=RecordEntry.Kind.RECALL,
        placed_at=trace.turn.started_at,
        turn_id=trace.turn.id,
        data=found.as_data(),
    )
    row.marks = (row.marks or {}) | {"recalled": entry.id}
    trace.record_entries.append(entry)
    trace.placed_messages.append(row)
