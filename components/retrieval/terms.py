"""Cuts text into the terms that messages and tools are matched on."""

import re
import unicodedata
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found]

from . import stop_words

# Thai, kana, Han and Hangul: scripts where a space does not mark the end of each word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002fa1f"
_RUN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
# getWeather, HTTPServer and route66 each have two parts; URLs has one.
_PART_BOUNDARY = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
)
_LETTERS = re.compile(r"\D+")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_WORD = 40


def split_identifier(name: str) -> str:
    """Spell `weather.getForecast` as `weather get Forecast`."""
    return " ".join(part for run in _RUN.finditer(name) for part in _PART_BOUNDARY.split(run.group()))


def terms_of(text: str) -> list[str]:
    """Return the stems of the words in order, and for Chinese each character and each adjacent pair."""
    terms: list[str] = []
    for unspaced, word in _RUN.findall(fold(text)):
        terms += _character_terms(unspaced) if unspaced else _word_terms(word[:_LONGEST_WORD])
    return terms


def is_unspaced(term: str) -> bool:
    return _UNSPACED_CHARACTER.match(term) is not None


def fold(text: str) -> str:
    """Make full-width and accented letters plain, so that `café` finds `cafe`."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _character_terms(run: str) -> list[str]:
    # Pairs need no dictionary, so new words and product names match as well as common ones.
    pairs = (run[start : start + 2] for start in range(len(run) - 1))
    return [term for term in (*run, *pairs) if not stop_words.CHINESE.issuperset(term)]


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> tuple[str, ...]:
    parts = _PART_BOUNDARY.split(word)
    if len(parts) > 1:
        # `GitHub` must also meet `github`, and `iPhone15` must meet `iphone`.
        parts += [whole for whole in dict.fromkeys([word, *_LETTERS.findall(word)]) if whole not in parts]
    # A stemmer holds state, so threads cannot share one.
    stemmer = Stemmer.Stemmer("english")
    lowered = (part.casefold() for part in parts)
    return tuple(stemmer.stemWord(part) for part in lowered if part not in stop_words.ENGLISH)
