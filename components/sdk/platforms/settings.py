"""The settings that every chat platform has."""

import re
import unicodedata
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AfterValidator, field_validator

from components.sdk.config import BaseConfig, Field, SectionBase, config_section
from components.sdk.ids import typed_id

EVERYONE = "*"

_SEPARATORS = re.compile(r"[,;，；、\n]")
_NUMBER = r"-?[1-9][0-9]*"


def _one_id_each(entries: list[str]) -> list[str]:
    """Left as one entry, "1, 2" would match no one, and so block no one."""
    ids = (typed_id(part) for entry in entries for part in _SEPARATORS.split(entry))
    return [one for one in ids if one]


Ids = Annotated[list[str], AfterValidator(_one_id_each)]


def only_ids(entries: list[str], pattern: str, refusal: Callable[[str], str]) -> list[str]:
    """The ids among the entries. A name is refused, since it would match no one, and so block no one."""
    # A Chinese keyboard may have typed a full-width star.
    ids = unicodedata.normalize("NFKC", " ".join(entries)).split()
    for one in ids:
        if one != EVERYONE and not re.fullmatch(pattern, one, re.ASCII):
            raise ValueError(refusal(one))
    return ids


def _is_listed(listed: list[str], wanted: str) -> bool:
    return EVERYONE in listed or wanted in listed


@config_section("access", title="Who is heard")
class Access(SectionBase):
    allowed_groups: Ids = Field(
        [EVERYONE], label="Allowed groups", description='The groups that are heard. "*" is all.'
    )
    blocked_groups: Ids = Field([], label="Blocked groups", description="Groups that are never heard.")
    allowed_private: Ids = Field(
        [EVERYONE], label="Allowed in private", description='Who is heard in private. "*" is everyone.'
    )
    blocked_private: Ids = Field([], label="Blocked in private", description="Who is never heard in private.")
    blocked_users: Ids = Field(
        [], label="Blocked everywhere", description="Who is never heard, in private or in a group."
    )

    def admits(self, user_id: str, group_id: str = "") -> bool:
        if _is_listed(self.blocked_users, user_id):
            return False
        if group_id:
            return _is_listed(self.allowed_groups, group_id) and not _is_listed(self.blocked_groups, group_id)
        return _is_listed(self.allowed_private, user_id) and not _is_listed(self.blocked_private, user_id)


class NumberedAccess(Access):
    """For a platform whose ids are numbers. Anything else, such as a user name, is refused."""

    @field_validator("*")
    @classmethod
    def _only_numbers(cls, entries: list[str]) -> list[str]:
        return only_ids(
            entries,
            _NUMBER,
            lambda one: f"{one!r} is not an id. Ids here are numbers, which /id shows in a chat.",
        )


@config_section("groups", title="In groups")
class Groups(SectionBase):
    reply_mode: Literal["addressed", "join"] = Field(
        "addressed",
        label="Reply mode",
        description="addressed: only after a mention, a reply or its nickname. join: it may also join in.",
    )
    addressed_in: Ids = Field(
        [],
        label="Only when addressed in",
        description="Groups whose mode is addressed, whatever the reply mode is.",
    )
    join_in: Ids = Field(
        [], label="Joins in", description="Groups whose mode is join, whatever the reply mode is."
    )
    join_frequency: float = Field(
        1.0,
        ge=0,
        le=1,
        label="How often it joins",
        description="In join mode, the share of other messages that the chatter considers.",
    )

    def chance_to_join(self, group_id: str) -> float:
        joins = self.reply_mode == "join" or group_id in self.join_in
        return self.join_frequency if joins and group_id not in self.addressed_in else 0


@config_section("sending", title="Sending")
class Sending(SectionBase):
    replies_per_minute: int = Field(
        20, ge=1, label="Replies a minute", description="The most replies to one chat in a minute."
    )
    replies_per_hour: int = Field(
        300, ge=1, label="Replies an hour", description="The most replies to one chat in an hour."
    )
    replies_per_day: int = Field(
        1000, ge=1, label="Replies a day", description="The most replies to one chat in 24 hours."
    )
    seconds_between: float = Field(
        1.0,
        ge=0,
        le=10,
        label="Seconds between messages",
        description="The pause between messages to one chat.",
    )


class PlatformConfig(BaseConfig):
    access: Access = Field(default_factory=Access, limits_access=True)
    groups: Groups = Field(default_factory=Groups, limits_access=True)
    sending: Sending = Field(default_factory=Sending)
