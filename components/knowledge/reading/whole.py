"""A page or a file as one text, for a model to read from its start. `apart.text_apart` runs this module."""

import json
import re
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from .blocks import MINOR_HEADING, Block, Heading, Paragraph, Unreadable
from .cutting import clean, table_line
from .formats import NO_TEXT, read_blocks
from .limits import limit_this_process

_AROUND_THE_CONTENT = (
    "footer, aside, dialog, [hidden], [role=navigation], [role=banner], [role=contentinfo], [role=dialog]"
)
_IS_PACKED = re.compile(rb"%PDF-|PK\x03\x04")


def whole_text(name: str, data: bytes, address: str = "") -> str:
    """With the `address` that it came from, a page's links are written out in full. Raises Unreadable."""
    remark = None
    if name.endswith(".html") and not _IS_PACKED.match(data):
        blocks = _read_page(data, address)
    else:
        blocks, remark = read_blocks(name, data)
    if not (text := "\n\n".join(filter(None, map(_as_text, blocks)))):
        raise Unreadable(NO_TEXT)
    return f"[{remark}]\n\n{text}" if remark else text


def _read_page(data: bytes, address: str) -> list[Block]:
    from selectolax.lexbor import LexborHTMLParser

    from .markup import read_html

    page = LexborHTMLParser(data, encoding=True)
    base = page.css_first("base[href]")
    address = _joined(address, base.attributes["href"]) if base else address
    for link in page.css("a[href]"):
        target = (link.attributes["href"] or "").strip()
        link.attrs["href"] = "" if target.startswith("#") else _joined(address, target)
    # A heading is read without its links, and on a front page those lead to the articles.
    for link in page.css(":is(h1, h2, h3, h4, h5, h6) a[href^=http]"):
        link.insert_after(f" ({link.attributes['href']})")
    for node in reversed(page.css(_AROUND_THE_CONTENT)):
        node.decompose()
    title = "".join(node.html or "" for node in page.css("head > title"))
    mains = page.css("main, [role=main]")
    blocks = read_html(f"{title}{mains[0].html}") if len(mains) == 1 else []
    return blocks or read_html(page.html or "")


def _joined(address: str, link: str | None) -> str:
    with suppress(ValueError):
        return urljoin(address, link)
    return ""


def _as_text(block: Block) -> str:
    if isinstance(block, Paragraph):
        return clean(block.text)
    if isinstance(block, Heading):
        text = " ".join(clean(block.text).split())
        return f"{'#' * block.level} {text}" if text and block.level < MINOR_HEADING else text
    return "\n".join(map(table_line, [block.header, *block.rows]))


def _main(name: str, path: str, address: str) -> None:
    limit_this_process()
    said: dict[str, Any]
    try:
        said = {"text": whole_text(name, Path(path).read_bytes(), address)}
    except Unreadable as error:
        said = {"refused": asdict(error.remark)}
    sys.stdout.write(json.dumps(said) + "\n")


if __name__ == "__main__":
    _main(*sys.argv[1:])
