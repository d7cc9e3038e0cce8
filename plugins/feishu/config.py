from typing import Literal

from pydantic import ValidationInfo, field_validator

from components.sdk import Field, SectionBase, config_section
from components.sdk.platforms.proxy import ProxyAddress, proxy_field
from components.sdk.platforms.settings import Access, PlatformConfig, only_ids

_ADDRESSES = {"feishu": "https://open.feishu.cn", "lark": "https://open.larksuite.com"}


@config_section("connection", title="Connection")
class ConnectionSettings(SectionBase):
    service: Literal["feishu", "lark"] = Field(
        "feishu", label="Service", description="Where the app was made. Lark is Feishu outside China."
    )
    app_id: str = Field("", label="App ID", description="From Credentials & Basic Info. It begins with cli_.")
    app_secret: str = Field(
        "",
        input_type="password",
        label="App Secret",
        description="From the same page. While either is empty, nothing starts.",
    )
    proxy: ProxyAddress = proxy_field()
    api_base: str = Field(
        "",
        pattern=r"^(https?://\S+)?$",
        label="API address",
        description="Only for a private deployment: the part before /open-apis.",
    )

    @field_validator("app_id")
    @classmethod
    def _as_pasted(cls, app_id: str) -> str:
        return app_id.strip()

    @property
    def address(self) -> str:
        return self.api_base.rstrip("/") or _ADDRESSES[self.service]


class FeishuAccess(Access):
    @field_validator("*")
    @classmethod
    def _only_ids(cls, entries: list[str], info: ValidationInfo) -> list[str]:
        prefix = "oc_" if str(info.field_name).endswith("groups") else "ou_"
        return only_ids(
            entries,
            rf"{prefix}\w+",
            lambda one: f"{one!r} is not an id. Ids here begin with {prefix}, and /id shows them.",
        )


class FeishuConfig(PlatformConfig):
    config_description = "Feishu and Lark, by a long connection."

    access: FeishuAccess = Field(default_factory=FeishuAccess, limits_access=True)
    connection: ConnectionSettings = Field(default_factory=ConnectionSettings)
