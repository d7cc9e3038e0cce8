"""After a handover, the bot answers what no one did, and nothing else.

It runs in the stream's drain, so no paused turn can be about to put a message away.
"""

from django.db.models import Q

from components.conversation.handover.changes import answers_in
from components.conversation.history.store import is_for_a_model
from components.conversation.turns.step import PAUSED
from components.models import Handover, Message, Turn
from components.models.fields import ChatType

Role, State = Message.Role, Message.State


def ends_a_handover(row: Message) -> bool:
    return bool(row.marks and "ends_handover" in row.marks)


def catch_up(note: Message) -> list[Message]:
    """Put the host's note in the history, and what is unanswered in line. Returns the rows that changed."""
    messages = Message.objects.filter(stream_id=note.stream_id, withdrawn=False)
    answered, unanswered = [note.pk], []
    if handover := Handover.objects.filter(pk=(note.marks or {})["ends_handover"]).first():
        answers = answers_in(handover).filter(pk__lt=note.pk).order_by("pk")
        last_answer = answers.values_list("pk", flat=True).last() or 0
        # No worker may have got to these before the person did.
        overtaken = messages.filter(Message.UNANSWERED, role=Role.USER)
        answered += overtaken.filter(pk__lt=last_answer).values_list("pk", flat=True)

        asks = Q(role=Role.USER, pk__gt=last_answer)
        if handover.stream.chat_type == ChatType.GROUP:
            asks &= Q(mentioned=True)
        paused = Turn.objects.filter(
            stream=note.stream_id, started_at__gte=handover.created_at, result=PAUSED
        )
        put_away = messages.filter(state=State.READ, turn_id__in=paused.values("pk"))
        if handover.call_id:  # It had to be approved, and the chat has been told of that.
            put_away = put_away.exclude(call_id=handover.call_id)
        # The person was not shown outcomes and events, so cannot have answered them.
        unanswered = [row.pk for row in put_away.filter(asks | Q(role=Role.SYSTEM)) if is_for_a_model(row)]
    Message.objects.filter(pk__in=answered).update(state=State.READ)
    Message.objects.filter(pk__in=unanswered).update(state=State.UNREAD)
    return list(Message.objects.filter(pk__in=[*answered, *unanswered]))
