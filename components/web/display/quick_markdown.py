"""Ordinary Markdown through pulldown-cmark, in an eighth of markdown-it's time.

It takes no rules of ours, so a text that needs one is left to markdown-it.
"""

import re
from collections import deque
from collections.abc import Callable

import pyromark

from components.sdk.platforms.chinese_markdown import PUNCTUATION

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)

# No text holds this character, and the parser takes it for a letter. Between letters, marks always count.
_LETTER = "\ufdd0"
_BOLD_MARK = re.compile(r"(?<!\*)\*\*+")
_BROKEN_LINE = re.compile(r"\n(?=.)(?<!\n\n)")
_UNUSUAL_SOURCE = re.compile(
    rf"""
      <\S                          # A tag, which is to stay text.
    | ~~ | ``` | [\\\r\0{_LETTER}]
    | [{PUNCTUATION}] (?:_|\*(?!\*))    # Italics that may end in Chinese punctuation.
    | ^[^|\n]+\|                   # A table with no outer bars.
    | ^[\ \t]*\|[\ \t]*$             # A row that has only begun.
    | ^[-+*>\d.)\ \t]{{80}}          # Nesting with no end.
    """,
    re.VERBOSE | re.MULTILINE,
)
_UNUSUAL_HTML = re.compile(r'<pre|<img|<a href="(?!https?://[^%"]*")')
_NOT_WORDS = re.compile(r"<(a|code)\b.*?</\1>|<[^>]*>", re.DOTALL)


def quickly_rendered(text: str, may_hold_an_address: Callable[[str], object]) -> str | None:
    """HTML that is yet to be cleaned, or None if the text needs one of our rules."""
    if _UNUSUAL_SOURCE.search(text):
        return None
    if not text.isascii():
        text = _BOLD_MARK.sub(_between_letters, text)
    # Two spaces at its end keep a line from being joined to the next.
    html = _PARSER.html(_BROKEN_LINE.sub("  \n", text)).replace(_LETTER, "")
    return None if _UNUSUAL_HTML.search(html) or may_hold_an_address(_NOT_WORDS.sub(" ", html)) else html


def _between_letters(mark: re.Match[str]) -> str:
    """So that `**注意：**这是` is bold, as `marks_without_spaces` has it."""
    text, (start, end) = mark.string, mark.span()
    before, after = text[start - 1 : start], text[end : end + 1]
    if (before + after).isascii():
        return mark[0]
    return (before.strip() and _LETTER) + mark[0] + (after.strip() and _LETTER)


def start_of_last_block(text: str) -> int:
    """How much of the text is finished, however it goes on."""
    if "\n" not in text or "\r" in text:
        return 0
    # A tag begins no block of ours. Nor does the first bar of a row, at which this parser ends its table.
    source = text.replace("<", "(").rstrip("| \t")
    # The last event ends the last block, and has the range of all of it.
    last = deque(_PARSER.events_with_range(source), maxlen=1)
    before = source.encode()[: last[0][1]["start"]].decode() if last else ""
    return before.rfind("\n") + 1
