"""What the index stores in place of a scope's name and of a text's terms.

A token is a digest of a scope and a term. So each scope has lists of its own in the database's one full-text
index, and what that index keeps of deleted rows, until it next tidies up, is not readable words.

A token is eight hexadecimal digits, none of them an `f`. An entry has an `f` before each of its tokens, and
stores those digits as bytes, in half the room of text. Both databases can split that with their own SQL.
"""

import hashlib
import zlib
from collections.abc import Iterable

SAMPLED = 127
"""One entry in so many also carries its tokens in a second form. Counting those tells how common a term is
without reading its whole list. It is a prime, so that speakers who take turns are sampled alike."""

EVERY_ENTRY = ""
"""A term that each sampled entry has."""


def digest(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


def tokens_of(scope: str, terms: Iterable[str]) -> list[str]:
    start = zlib.crc32(f"{scope} ".encode())
    return [zlib.crc32(term.encode(), start).to_bytes(4).hex().replace("f", "e") for term in terms]


def in_sample(token: str) -> str:
    return f"0{token}"


def as_digits(tokens: Iterable[str]) -> str:
    """As they stand among the digits of a stored entry."""
    return "f" + "f".join(tokens)


def as_stored(tokens: Iterable[str]) -> bytes:
    digits = as_digits(tokens)
    return bytes.fromhex(f"{digits}f" if len(digits) % 2 else digits)
