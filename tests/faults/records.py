"""What the server has stored once a run is over, and what it can find."""

import json
import re
from collections import Counter
from dataclasses import dataclass

from tests.faults.evidence import LEAVERS_TAG, is_a_leavers
from tests.support.databases import readable_bytes

_UNFINISHED = """
    SELECT 'call', id, status FROM components_call WHERE status IN ('running', 'approved')
    UNION ALL SELECT 'turn', id, status FROM components_turn WHERE status = 'running'
    UNION ALL SELECT 'message', text, state FROM components_message WHERE state IN ('received', 'unread')
    UNION ALL SELECT 'reminder', text, 'unsent' FROM components_schedule WHERE next_at IS NOT NULL
    UNION ALL SELECT 'event', text, 'waiting' FROM components_hookevent
    UNION ALL SELECT 'reply', m.text, d.state FROM components_delivery d
        JOIN components_message m ON m.id = d.message_id WHERE d.state IN ('waiting', 'sending')
"""


def unfinished(server):
    return server.query(_UNFINISHED)


@dataclass
class Records:
    messages: list[tuple[str, str, bool]]
    """The tag, the state, and whether it names a turn that exists."""
    calls: list[tuple[str, str, bool, int]]
    """The tag, the status, whether it had to wait, and the number of messages that report its outcome."""
    unfinished: list[tuple[str, str, str]]
    reminders_set: set[str]
    reminders_sent: list[str]
    deliveries: list[tuple[str, str]]
    """The text and the state of each message for a platform."""
    events: list[str]
    """Each event that became part of a message."""
    not_recalled: list[str]
    """The tags of messages that a search of their conversation does not find."""
    words_found: set[str]
    """Of all the documents' words, those that a search finds."""
    leavers_left: set[str]
    """The tags of leavers that are in any table, or in any file of the console's."""

    @classmethod
    def of(cls, server, evidence):
        messages = server.query(
            "SELECT text, state, turn_id IN (SELECT id FROM components_turn), stream_id"
            " FROM components_message WHERE role = 'user' AND text LIKE 'please %'"
        )
        messages = [(text.split()[-1], *rest) for text, *rest in messages]
        messages = [one for one in messages if not is_a_leavers(one[0])]
        calls = server.query("SELECT id, arguments, status, expires_at IS NOT NULL FROM components_call")
        calls = [(call_id, json.loads(given), *rest) for call_id, given, *rest in calls]
        reports = Counter(call_id for (call_id,) in server.query("SELECT call_id FROM components_message"))
        return cls(
            messages=[one[:3] for one in messages],
            calls=[(given["tag"], *rest, reports[one]) for one, given, *rest in calls if "tag" in given],
            unfinished=unfinished(server),
            reminders_set={one[1]["text"] for one in calls if "when" in one[1] and one[2] == "succeeded"},
            reminders_sent=re.findall(r"⏰.*?(m\d+)", _texts_of(server, "bot")),
            deliveries=server.query(
                "SELECT m.text, d.state FROM components_delivery d"
                " JOIN components_message m ON m.id = d.message_id"
            ),
            events=re.findall(r"event-\d+-end", _texts_of(server, "system")),
            not_recalled=[
                tag
                for tag, *_, stream_id in messages
                if not _finds(server, f"streams/{stream_id}/recall", tag)
            ],
            words_found={
                word
                for word in {*evidence.shelved.values(), *evidence.unshelved}
                if _finds(server, "knowledge/shelf/search", word)
            },
            leavers_left=set(LEAVERS_TAG.findall(server.dump() + _files_of(server))),
        )


def _texts_of(server, role):
    rows = server.query("SELECT text FROM components_message WHERE role = ?", role)
    return "\n".join(text for (text,) in rows)


def _finds(server, path, word):
    return any(word in found["text"] for found in server.items(path, query=word, limit=20))


def _files_of(server):
    files = [path for path in server.home.rglob("*") if path.is_file() and path.name != "runs.jsonl"]
    return "".join(readable_bytes(path).decode("latin-1") for path in files)
