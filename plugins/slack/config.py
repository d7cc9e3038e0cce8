from typing import Annotated

from pydantic import AfterValidator, StringConstraints, field_validator

from components.sdk import Field, SectionBase, config_section
from components.sdk.platforms.proxy import ProxyAddress, proxy_field
from components.sdk.platforms.settings import EVERYONE, Access, Ids, PlatformConfig, only_ids

_ID = r"[BCGUW][A-Z0-9]{2,}"

Token = Annotated[str, StringConstraints(strip_whitespace=True)]


def _only_ids(entries: list[str]) -> list[str]:
    return only_ids(
        entries,
        _ID,
        lambda one: f"{one!r} is not an id. Slack's look like C0123ABCD for a channel, or U0123ABCD.",
    )


@config_section("connection", title="Connection")
class ConnectionSettings(SectionBase):
    bot_token: Token = Field(
        "",
        input_type="password",
        label="Bot token",
        description="It begins with xoxb-, and is under OAuth & Permissions.",
    )
    app_token: Token = Field(
        "",
        input_type="password",
        label="App-level token",
        description="It begins with xapp-, and is under Basic Information.",
    )
    proxy: ProxyAddress = proxy_field()
    api_base: str = Field(
        "https://slack.com/api",
        pattern=r"^https?://\S+$",
        label="API address",
        description="The tokens go only to this host and its subdomains.",
    )


class SlackAccess(Access):
    @field_validator("*")
    @classmethod
    def _check_ids(cls, entries: list[str]) -> list[str]:
        return _only_ids(entries)


@config_section("slack", title="Slack")
class SlackSettings(SectionBase):
    threads_in: Annotated[Ids, AfterValidator(_only_ids)] = Field(
        [],
        label="Answers in a thread in",
        description='Channels where a mention starts a thread, which is a new conversation. "*" is all.',
    )
    hear_bots: bool = Field(
        False, label="Hear other bots", description="Also take messages from apps and workflows."
    )

    def starts_threads_in(self, channel: str) -> bool:
        return EVERYONE in self.threads_in or channel in self.threads_in


class SlackConfig(PlatformConfig):
    config_description = "Slack, in Socket Mode."

    access: SlackAccess = Field(default_factory=SlackAccess, limits_access=True)
    connection: ConnectionSettings = Field(default_factory=ConnectionSettings)
    slack: SlackSettings = Field(default_factory=SlackSettings)
