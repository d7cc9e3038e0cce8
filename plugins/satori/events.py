"""What a gateway pushes, as far as it is used."""

import re

from pydantic import AliasChoices, Field

from components.sdk.ids import platform_name
from components.sdk.schema.lenient import Lenient

_ONLINE, _DIRECT = 1, 1
_LONGEST_PLATFORM = 64


class User(Lenient):
    id: str = ""
    name: str = ""
    nick: str = ""
    is_bot: bool = False


class Login(Lenient):
    sn: int | None = None
    given_platform: str = Field("", validation_alias="platform")
    user: User = User()
    status: int = _ONLINE

    @property
    def platform(self) -> str:
        """As policies can name it. Koishi has names such as `sandbox:x1`."""
        return re.sub(r"[^a-z0-9_.-]", "-", platform_name(self.given_platform)).lstrip("_.-")[
            :_LONGEST_PLATFORM
        ]

    @property
    def account(self) -> str:
        """Empty while the gateway does not know who it is."""
        return f"{self.platform}/{self.user.id}" if self.platform and self.user.id else ""

    @property
    def is_online(self) -> bool:
        return self.status == _ONLINE


class Channel(Lenient):
    id: str = ""
    type: int | None = None
    name: str = ""


class Named(Lenient):
    """A guild, a member or a button."""

    id: str = ""
    name: str = Field("", validation_alias=AliasChoices("nick", "name"))


class Message(Lenient):
    id: str = ""
    content: str = ""


class Event(Lenient):
    sn: int
    type: str
    timestamp: float = 0
    """In milliseconds."""
    login: Login
    channel: Channel = Channel()
    guild: Named = Named()
    member: Named = Named()
    user: User = User()
    message: Message = Message()
    button: Named = Named()
    referrer: object = None

    @property
    def is_private(self) -> bool:
        """Only if the gateway says so, since private chats are trusted with approvals."""
        return self.channel.type == _DIRECT

    @property
    def group_id(self) -> str:
        return "" if self.is_private else self.channel.id

    @property
    def chat(self) -> str:
        return chat_key(self.login.platform, self.user.id, self.group_id)


class Meta(Lenient):
    logins: list[Login] = []
    proxy_urls: list[str] = []


def chat_key(platform: str, user_id: str, group_id: str) -> str:
    return f"{platform} group {group_id}" if group_id else f"{platform} private {user_id}"
