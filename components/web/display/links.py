"""Finding the addresses in a text, which in Chinese has no space before or after them."""

import re
from typing import Any

from linkify_it import LinkifyIt

from components.sdk.platforms.chinese_markdown import CHARACTERS, PUNCTUATION

_END = re.compile(rf"[\s{PUNCTUATION}]|\Z")
# A path may hold Chinese characters, as may a host that begins with one. Elsewhere they are the sentence's.
_KEPT_OR_CHINESE = re.compile(
    rf"((?:(?<=[A-Za-z0-9])[/?#]|//(?=[{CHARACTERS}]))[^\s{PUNCTUATION}]*)|[{PUNCTUATION}{CHARACTERS}]"
)
_MAY_HOLD_AN_ADDRESS = re.compile(r"[.:]\S|//|@|localhost", re.IGNORECASE)
# An answer names its source, such as faq.md. That is no address in Moldova.
_FILE_NAME = re.compile(r"(?!www\.)[\w.-]+\.(md|py)", re.IGNORECASE)


def _spaced(text: str) -> str:
    """With spaces in place of the Chinese around addresses, so that every position stays true."""
    return text if text.isascii() else _KEPT_OR_CHINESE.sub(lambda found: found[1] or " ", text)


class LinkFinder(LinkifyIt):  # type: ignore[misc]
    def pretest(self, text: str) -> Any:
        """The library's own takes a quarter of the time of rendering an answer."""
        return _MAY_HOLD_AN_ADDRESS.search(text) and super().pretest(_spaced(text))

    def test(self, text: str) -> Any:
        return super().test(_spaced(text))

    def match(self, text: str) -> Any:
        return [one for one in super().match(_spaced(text)) or () if not _FILE_NAME.fullmatch(one.raw)]

    def match_at_start(self, text: str) -> Any:
        return super().match_at_start(_spaced(_END.split(text, maxsplit=1)[0]))
