"""Reading what waits in a stream. It runs before every turn, on the database thread."""

from collections.abc import Collection

from components.models import Call, Message, MessageDetail
from components.models.statements import fetch, marks, select, table


def next_approved_call(stream_id: str) -> Call | None:
    approved = select(Call, "status = 'approved' AND stream_id = %s ORDER BY decided_at LIMIT 1", stream_id)
    return approved[0] if approved else None


def unanswered_messages(stream_id: str, known: Collection[int]) -> list[Message]:
    """Oldest first, each with its detail."""
    # With ORDER BY, SQLite would walk the stream's whole history in place of the index on states.
    waiting = fetch(
        f"SELECT id, (SELECT 1 FROM {table(MessageDetail)} WHERE message_id = waiting.id)"
        f" FROM {table(Message)} waiting WHERE (state = 'received' OR state = 'unread') AND stream_id = %s",
        stream_id,
    )
    has_detail = dict(waiting)
    if not (new := list(has_detail.keys() - known)):
        return []
    messages = {row.pk: row for row in select(Message, f"id IN ({marks(new)}) ORDER BY id", *new)}
    if detailed := [pk for pk in messages if has_detail[pk]]:
        for detail in select(MessageDetail, f"message_id IN ({marks(detailed)})", *detailed):
            messages[detail.pk].detail = detail
    return list(messages.values())
