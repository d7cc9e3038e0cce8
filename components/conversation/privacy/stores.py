"""Every place where a person's or a conversation's data is kept, and going through them all.

Whatever keeps more of it adds a Store here. A plugin answers `on_data_export` and `on_data_erase` instead.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from components.conversation.hub import Hub
from components.conversation.privacy import (
    conversations,
    costs,
    decisions,
    groups,
    handovers,
    identity,
    leftovers,
    memories,
    plugins,
    schedules,
    traces,
)
from components.conversation.privacy.erasure import Erasure
from components.conversation.privacy.senders import Sender
from components.conversation.privacy.steps import read_aside
from components.conversation.privacy.subjects import Subject, person_subject
from components.models import AuditEntry, database
from components.tracing.live import APPROVALS, INBOX, SETUP


@dataclass(frozen=True)
class Store:
    name: str
    """Its key in an export."""
    export: Callable[[Subject], Any] | None
    """Plain ORM code that returns JSON values. None if it only repeats what other stores hold."""
    erase: Callable[[Erasure], Awaitable[None]]
    """It must do no harm if it runs twice."""


# In the order of erasing. The rows by which a subject is found go last, so that an erasure which a crash
# has cut short can be run again. A new store therefore belongs after "plugins".
STORES = [
    Store("waiting calls", None, decisions.cancel_waiting_calls),
    Store("work in progress", None, conversations.stop_work),
    Store("memory in use", None, memories.put_out_of_use),
    # Early, so that no reminder is sent after its chat has been cleared.
    Store("schedules", schedules.export_schedules, schedules.erase_schedules),
    Store("histories", None, groups.take_out_of_histories),
    # Again, for what the turns that have ended meanwhile may have left.
    Store("later waiting calls", None, decisions.cancel_waiting_calls),
    Store("later schedules", None, schedules.erase_schedules),
    Store("decisions", decisions.export_decisions, decisions.erase_decisions),
    Store("plugins", None, plugins.erase_in_plugins),
    Store("handovers", handovers.export_own, handovers.erase_handovers),
    Store("traces", None, traces.clean_traces),
    Store("copies", conversations.export_copies, conversations.erase_copies),
    Store("memory", memories.export_memory, memories.erase_memory),
    Store("groups", groups.export_groups, groups.delete_own_rows),
    Store("private_chats", conversations.export_conversations, conversations.erase_conversations),
    Store("costs", costs.export_costs, costs.erase_costs),
    Store("person", identity.export_identity, identity.erase_identity),
    Store("database files", None, leftovers.wipe_database_files),
    Store("out of reach", None, leftovers.name_what_is_out_of_reach),
]


async def export_person(hub: Hub, sender: Sender, actor: str) -> dict[str, Any]:
    subject = await read_aside(person_subject, sender)
    exported: dict[str, Any] = {"exported_at": timezone.now()}
    for store in reversed(STORES):
        if store.export:
            exported[store.name] = await read_aside(store.export, subject)
    exported["plugins"] = await plugins.export_from_plugins(hub, subject)
    await database.write(
        AuditEntry.objects.create, actor=actor, action="person exported", subject=sender.person_id
    )
    return exported


async def erase(hub: Hub, subject: Subject, actor: str) -> AuditEntry:
    """Returns the audit entry, whose `after` is the report: what was `erased`, and what was `not_reached`.

    Call it through `Console.erase`, which sees it to its end and has every process drop what it held.
    """
    sender = subject.sender
    # It is written first, so that an erasure which never ended is seen to have no report.
    entry = await database.write(
        AuditEntry.objects.create,
        actor=actor,
        action="person erased" if sender else "erased",
        subject=sender.person_id if sender else subject.conversations[0].pk,
        before={"unfinished": True},
    )
    erasure = Erasure(hub, subject)
    try:
        for store in STORES:
            await store.erase(erasure)
    finally:
        await hub.gate.reload()
        hub.live.publish(APPROVALS, "calls_erased")
        hub.live.publish(INBOX, "inbox")
        hub.live.publish(SETUP, "setup")
    entry.before, entry.after = None, {"erased": dict(erasure.counts), "not_reached": erasure.not_reached}
    await database.write(entry.save)
    return entry
