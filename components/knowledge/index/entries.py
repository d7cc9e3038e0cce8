"""Adding to the index and taking from it. Call these in the transaction that changes the source rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import Any

from django.db.models import Model, QuerySet

from components.knowledge.index.tokens import EVERY_ENTRY, SAMPLED, as_stored, digest, in_sample, tokens_of
from components.models import SearchEntry, statements
from components.retrieval.terms import terms_of

# PostgreSQL takes at most 1 MB of tokens for a row.
_MOST_TERMS = 30_000
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Item:
    """A text, ready to be stored. Making one needs no database, so a long one can be made on any thread."""

    scope: str
    tokens: list[str]
    wants_vector: bool

    @classmethod
    def of(cls, scope: str, text: str, wants_vector: bool = True) -> "Item":
        return cls.of_terms(scope, terms_of(text), wants_vector)

    @classmethod
    def of_terms(cls, scope: str, terms: list[str], wants_vector: bool = True) -> "Item":
        return cls(scope, tokens_of(scope, terms[:_MOST_TERMS]), wants_vector)


def add(items: Iterable[tuple[Model, Item]]) -> None:
    """Make each row findable. It is a saved row of one of `SearchEntry.SOURCES`, with a number as its key."""
    for source, of_one_kind in groupby(items, lambda pair: pair[0]._meta.model_name):
        rows = (_values_of(row, item) for row, item in of_one_kind)
        # SQLite writes out its full-text index after each statement.
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            statements.execute(
                f"INSERT INTO {statements.table(SearchEntry)}"
                f" (scope, words, length, wants_vector, {source}_id)"
                f" VALUES {', '.join(['(%s, %s, %s, %s, %s)'] * len(some))}",
                *chain.from_iterable(some),
            )


def _values_of(row: Model, item: Item) -> tuple[int, bytes, int, bool, int]:
    tokens = item.tokens
    if row.pk % SAMPLED == 0:
        tokens = [*tokens, *map(in_sample, {*tokens, *tokens_of(item.scope, [EVERY_ENTRY])})]
    return digest(item.scope), as_stored(tokens), len(item.tokens), item.wants_vector, row.pk


def remove(rows: QuerySet[Any]) -> None:
    """For rows that stay, but must no longer be found. Deleting a row removes it anyway."""
    SearchEntry.objects.filter(**{f"{rows.model._meta.model_name}__in": rows}).only("pk").delete()


def remove_scope(scope: str) -> None:
    SearchEntry.objects.filter(scope=digest(scope)).only("pk").delete()
