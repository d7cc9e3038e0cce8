"""The parts of a OneBot event that the adapter reads. Clients differ, so little is required."""

import math
from typing import Any

from components.sdk.schema.lenient import Lenient

_RECALLS = ("group_recall", "friend_recall")


class Sender(Lenient):
    nickname: str = ""
    card: str = ""
    role: str = ""


class Event(Lenient):
    post_type: str
    self_id: str = ""
    time: str = ""
    message_type: str = ""
    message_id: str = ""
    message: Any = None
    raw_message: Any = None
    user_id: str = ""
    target_id: str = ""
    group_id: str = ""
    group_name: str = ""
    sub_type: str = ""
    sender: Sender = Sender()
    anonymous: Any = None

    @property
    def author(self) -> Sender:
        """The `sender` of an anonymous message means nothing, so its role must not count."""
        if self.sub_type != "anonymous":
            return self.sender
        alias = self.anonymous.get("name", "") if isinstance(self.anonymous, dict) else ""
        return Sender(nickname=str(alias))

    @property
    def sent_at(self) -> float | None:
        """In epoch seconds. None if the client gave no time that makes sense."""
        try:
            seconds = float(self.time)
        except ValueError:
            return None
        return seconds if 0 < seconds < math.inf else None

    @property
    def is_message(self) -> bool:
        """Not QQ's own hints in a group, which come as messages of the sub-type `notice`."""
        is_chat = self.message_type in ("private", "group") and self.sub_type != "notice"
        return self.post_type == "message" and is_chat

    @property
    def is_notice(self) -> bool:
        return self.post_type in ("notice", "request")

    @property
    def group(self) -> str:
        """Empty in private, even where the chat was opened from a group and names it."""
        return "" if self.message_type == "private" or self.group_id == "0" else self.group_id


def is_recall(raw: dict[str, Any]) -> bool:
    return raw["post_type"] == "notice" and raw.get("notice_type") in _RECALLS


def says_online(raw: dict[str, Any]) -> bool | None:
    """Whether the account is signed in to QQ, if the event tells."""
    if raw["post_type"] == "message":
        return True
    if raw.get("notice_type") in ("bot_offline", "bot_online"):
        return bool(raw["notice_type"] == "bot_online")
    status = raw.get("status")
    online = status.get("online") if isinstance(status, dict) else None
    return online if raw["post_type"] == "meta_event" and isinstance(online, bool) else None
