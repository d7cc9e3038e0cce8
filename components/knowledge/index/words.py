"""Searching by words, with BM25. All of it is for the database thread.

The database only lists the entries that have a term, so both databases rank alike. The rarest terms choose
the candidates, within a fixed amount of reading however large the scope is. All terms then score them.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from components.knowledge.index.full_text import counts_of, entries_with
from components.knowledge.index.tokens import EVERY_ENTRY, SAMPLED, as_digits, digest, in_sample, tokens_of
from components.models import SearchEntry, statements
from components.retrieval import stop_words
from components.retrieval.terms import is_unspaced, terms_of

_SATURATION, _LENGTH_PENALTY = 1.2, 0.75  # BM25's k1 and b
_QUERY_CHARACTERS = 1000
_MOST_TERMS = 96
_COUNTED_EXACTLY = 2000
_MEASURED_OF_MANY = 300
_IDS_READ = 10_000
_IDS_OF_A_SAMPLE = 2000
_FEWEST_CANDIDATES = 80

_WEAK_TERMS = frozenset(terms_of(stop_words.WEAK))
_ENTRIES = statements.table(SearchEntry)
_SOURCE_COLUMNS = ", ".join(f"{source}_id" for source in SearchEntry.SOURCES)


@dataclass(frozen=True)
class Match:
    entry: int
    source: str
    """The kind of row, such as `passage`."""
    key: int
    """That row's primary key."""
    score: float
    """BM25, or after a search by meaning too, a blend that is at most 1. It compares within one search."""
    terms: tuple[str, ...] = ()
    """The query's terms that it has, the rarest first."""
    coverage: float = 0.0
    """Their share of the query, from 0 to 1, with rare terms counting for more. Any search's compares."""
    evidence: float = 0.0
    """Their weight, counted in words that no other entry has. Unlike coverage, a wordy query keeps it."""
    commonness: float = 1.0
    """About what share of all entries have the rarest of them."""
    similarity: float | None = None
    """The cosine of its embedding and the query's."""
    nearness: float = 0.0
    """That cosine, from 0 for the usual among the candidates to 1 for the same meaning."""


@dataclass(frozen=True)
class _Scope:
    name: str
    size: int
    total_length: float
    tokens: dict[str, str]
    """By term."""


class _Scored(NamedTuple):
    score: float
    entry: int
    keys: list[int | None]
    terms: list[str]


def search_words(scopes: Sequence[str], query: str, limit: int) -> list[Match]:
    """The best matches in these scopes together. Of equal ones, the latest comes first."""
    terms = list(dict.fromkeys(terms_of(query[:_QUERY_CHARACTERS])))[:_MOST_TERMS]
    searched = [scope for name in scopes if (scope := _measure(name, terms)).size] if terms else []
    if not searched:
        return []
    counts: Counter[str] = Counter()
    lists: list[tuple[Sequence[str], list[int]]] = []
    wanted = max(limit, _FEWEST_CANDIDATES)
    for scope in searched:
        lists += _read_lists(scope, counts, _IDS_READ // len(searched), wanted)
    size = sum(scope.size for scope in searched)
    weights = {term: _rarity(counts[term], size) for term in terms}
    promise: dict[int, float] = defaultdict(float)
    for shared_terms, ids in lists:
        weight = sum(weights[term] for term in shared_terms)
        for entry in ids:
            promise[entry] += weight
    candidates = heapq.nlargest(wanted, zip(promise.values(), promise, strict=True))
    scored = _score([entry for _, entry in candidates], searched, weights)
    worths = {term: _worth(term, counts[term], size) for term in terms}
    return _explained(sorted(scored, reverse=True)[:limit], worths, counts, size)


def unscored(entries: Collection[int]) -> list[Match]:
    """Entries that were found in another way."""
    return [Match(entry, *_source(keys), 0.0) for entry, *keys in _rows(entries, _SOURCE_COLUMNS)]


def _measure(name: str, terms: list[str]) -> _Scope:
    [sampled] = counts_of([[in_sample(*tokens_of(name, [EVERY_ENTRY]))]], 10 * _IDS_OF_A_SAMPLE)
    estimate = sampled * SAMPLED
    most = _MEASURED_OF_MANY if estimate > 2 * _COUNTED_EXACTLY else _COUNTED_EXACTLY
    [(size, mean_length)] = statements.fetch(
        "SELECT count(*), avg(length) FROM"
        f" (SELECT length FROM {_ENTRIES} WHERE scope = %s ORDER BY id DESC LIMIT %s) AS latest",
        digest(name),
        most,
    )
    size = max(size, estimate) if size == most else size
    tokens = dict(zip(terms, tokens_of(name, terms), strict=True))
    return _Scope(name, size, size * float(mean_length or 0), tokens)


def _read_lists(
    scope: _Scope, counts: Counter[str], room: int, wanted: int
) -> list[tuple[Sequence[str], list[int]]]:
    """Terms, and the entries that have them. It adds to `counts` how many entries have each term."""
    estimates = dict.fromkeys(scope.tokens, 0)
    if scope.size >= _COUNTED_EXACTLY:
        sampled = counts_of([[in_sample(token)] for token in scope.tokens.values()], _IDS_OF_A_SAMPLE)
        estimates = {term: count * SAMPLED for term, count in zip(scope.tokens, sampled, strict=True)}
    rare: list[str] = []
    common: list[str] = []
    for term in sorted(estimates, key=estimates.__getitem__):
        room -= estimates[term]
        (rare if room >= 0 else common).append(term)
    lists = entries_with([[scope.tokens[term]] for term in rare], _IDS_READ)
    counts.update({term: len(ids) for term, ids in zip(rare, lists, strict=True)})
    counts.update({term: estimates[term] for term in common})
    groups = [[term] for term in rare]
    if common and sum(map(len, lists)) < wanted:
        # Common words must do. Those who have several of them come first.
        together = [common[:count] for count in range(1, min(len(common), 3) + 1)]
        lists += entries_with([[scope.tokens[term] for term in group] for group in together], wanted)
        groups += together
    return list(zip(groups, lists, strict=True))


def _rarity(count: int, size: int) -> float:
    return math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))


def _worth(term: str, count: int, size: int) -> float:
    """How much a term says of the subject. A whole word that only one entry has counts 1."""
    worth = _rarity(max(count, 1), size) / _rarity(1, size) * (0.4 if term in _WEAK_TERMS else 1)
    if not is_unspaced(term):
        return worth
    # A Chinese word of two characters makes three terms. A pair that no entry has is seldom a word.
    return worth * (0.15 if len(term) == 1 else 0.5 if count else 0.2)


def _score(entries: list[int], scopes: list[_Scope], weights: dict[str, float]) -> list[_Scored]:
    tokens_by_scope = {
        digest(scope.name): [(term, as_digits([token])) for term, token in scope.tokens.items()]
        for scope in scopes
    }
    mean_length = sum(scope.total_length for scope in scopes) / sum(scope.size for scope in scopes) or 1
    scored = []
    columns = f"scope, words, length, {_SOURCE_COLUMNS}"
    for entry, scope, words, length, *keys in _rows(entries, columns):
        # Tokens are short, so now and then one of another scope is the same.
        if not (tokens := tokens_by_scope.get(scope)):
            continue
        digits = words.hex()
        found = {term: count for term, token in tokens if (count := digits.count(token))}
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * length / mean_length)
        score = sum(weights[term] * n * (_SATURATION + 1) / (n + damping) for term, n in found.items())
        scored.append(_Scored(score, entry, keys, list(found)))
    return scored


def _explained(best: list[_Scored], worths: dict[str, float], counts: Counter[str], size: int) -> list[Match]:
    matches, whole_query = [], sum(worths.values())
    for score, entry, keys, terms in best:
        rarest_first = tuple(sorted(terms, key=counts.__getitem__))
        evidence = sum(map(worths.__getitem__, terms))
        coverage = evidence / whole_query
        commonness = counts[rarest_first[0]] / size if rarest_first else 1
        matches.append(Match(entry, *_source(keys), score, rarest_first, coverage, evidence, commonness))
    return matches


def _rows(entries: Collection[int], columns: str) -> list[tuple[Any, ...]]:
    if not entries:
        return []
    ids = list(entries)
    return statements.fetch(
        f"SELECT id, {columns} FROM {_ENTRIES} WHERE id IN ({statements.marks(ids)})", *ids
    )


def _source(keys: list[int | None]) -> tuple[str, int]:
    return next((name, key) for name, key in zip(SearchEntry.SOURCES, keys, strict=True) if key is not None)
