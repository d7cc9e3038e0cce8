"""Finding turns by what was said in them, and by whom.

Each stored turn has one row of `TurnWords`. Unlike a search for the model, this one ranks nothing and drops
no word: a turn matches if it has a word that begins with each word of the query. Storing a turn only leaves
its `searchable` null, so no answer waits for the index, and older turns need no migration.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from django.db.models import Exists, OuterRef, Q, QuerySet

from components.knowledge.index.full_text import turns_with
from components.models import Message, Turn, TurnWords, database
from components.models.statements import execute, fetch, marks, table
from components.retrieval.terms import UNSPACED, fold
from components.sdk.schedules import duty

SECONDS_BETWEEN_ROUNDS = 30

_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_RUN = re.compile(rf"([{UNSPACED}{_EMOJI}]+)|(\d+|[^\W\d_{UNSPACED}]+)")
_LONGEST_BEGINNING = 24
_MOST_TERMS = 50_000
_MOST_QUERY_TERMS = 64
_AT_ONCE = 50
_SECONDS_BETWEEN_BATCHES = 0.05
_MOST_LISTED = 2000
_WAITING = f"SELECT id FROM {table(Turn)} WHERE searchable IS NULL ORDER BY started_at DESC LIMIT %s"
_PLAIN = string.ascii_lowercase + string.digits


class _StandIns(dict[int, int]):
    def __missing__(self, character: int) -> int:
        """Beyond ASCII, every character is part of a word to both databases, and so is its neighbour."""
        return character ^ 0b10101


_STAND_INS = _StandIns(str.maketrans(f" {_PLAIN}", f" {_PLAIN[::-1]}"))


def terms_to_find(query: str) -> list[str]:
    """Each word, and of a script without spaces each pair of neighbours."""
    terms = []
    for unspaced, word in _runs(query):
        terms += _pairs(unspaced) or [unspaced or word[:_LONGEST_BEGINNING]]
    return list(dict.fromkeys(terms))[:_MOST_QUERY_TERMS]


def terms_in(text: str) -> list[str]:
    """All that `terms_to_find` can ask of a text is the beginning of one of these."""
    terms: list[str] = []
    for unspaced, word in _runs(text):
        terms += [*_pairs(unspaced), unspaced[-1]] if unspaced else [word[:_LONGEST_BEGINNING]]
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def matches(text: str, query: str) -> bool:
    """What the index would say, for a turn that is not in it yet."""
    words, wanted = _as_stored(terms_in(text)), terms_to_find(query)
    return bool(wanted) and all(f" {scrambled(term)}" in words for term in wanted)


def scrambled(term: str) -> str:
    """So that what the index keeps of deleted rows, until it next tidies up, does not read as words.

    It is no cipher: each character has one stand-in, so that a word's beginning stays its beginning.
    """
    return term.translate(_STAND_INS)


def _as_stored(terms: list[str]) -> str:
    """Sorted, so that they no longer make sentences. A word that begins another is found by that one."""
    words = sorted(scrambled(" ".join(terms)).split(" "))
    return " " + " ".join(word for word, after in pairwise([*words, ""]) if not after.startswith(word))


def _runs(text: str) -> list[tuple[str, str]]:
    """Each is of a script without spaces, or else a word."""
    return _RUN.findall(fold(text.casefold()).casefold())  # Folding makes capitals of such as ™.


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def messages_of(turns: Sequence[Turn]) -> dict[str, list[Message]]:
    """By turn, those that it took and sent. A message that was tried again is in several."""
    takers = defaultdict(set)
    for turn in turns:
        for key in turn.batch:
            takers[key].add(turn.id)
    rows = Message.objects.filter(Q(pk__in=list(takers)) | Q(turn_id__in=[turn.id for turn in turns]))
    found = defaultdict(list)
    rows = rows.filter(withdrawn=False)  # An erasure withdraws a message well before it deletes it.
    for row in rows.only("turn_id", "role", "text", "sender_id", "sender_name").order_by("pk"):
        for turn_id in takers[row.pk] | {row.turn_id}:
            found[turn_id].append(row)
    return found


def text_of(turn: Turn, messages: Iterable[Message]) -> str:
    parts = [turn.prompt, turn.model_said]
    for message in messages:
        is_a_persons = message.role == Message.Role.USER
        parts += [message.sender_name, message.sender_id, message.text] if is_a_persons else [message.text]
    return "\n".join(parts)


def having(query: str) -> Q:
    """A filter for the indexed turns that match. It runs a query."""
    if not (beginnings := [scrambled(term) for term in terms_to_find(query)]):
        return Q(pk__in=[])
    ids = turns_with(beginnings, _MOST_LISTED)
    if len(ids) < _MOST_LISTED:
        return Q(pk__in=list(TurnWords.objects.filter(pk__in=ids).values_list("turn", flat=True)))
    # So many match that going through the turns, latest first, fills a page sooner than sorting them all.
    has_each = [Q(words__contains=f" {beginning}") for beginning in beginnings]
    return Q(Exists(TurnWords.objects.filter(*has_each, turn=OuterRef("pk"))))


def index_anew(turns: QuerySet[Turn]) -> None:
    """For turns that stay, although some of their text was erased. What is left is indexed again."""
    TurnWords.objects.filter(turn__in=turns).delete()
    turns.update(searchable=None)


async def keep_up() -> float | None:
    """One round of the background job. In a cluster only the lead does it."""
    return _SECONDS_BETWEEN_BATCHES if duty.is_ours and not await catch_up() else None


async def catch_up(most: int = _AT_ONCE) -> bool:
    """Index the latest turns that wait for it. False if more of them wait."""
    waiting = [key for (key,) in await database.read(fetch, _WAITING, most + 1)]
    if waiting:
        await database.write(index_turns, waiting[:most])
    return len(waiting) <= most


def index_turns(ids: Sequence[str]) -> None:
    """Run it as one transaction."""
    # Claimed first, since another process may be at the same rows.
    claim = f"UPDATE {table(Turn)} SET searchable = true WHERE id IN ({marks(ids)}) AND searchable IS NULL"
    if not (claimed := [key for (key,) in fetch(f"{claim} RETURNING id", *ids)]):
        return
    turns = list(Turn.objects.filter(pk__in=claimed).only("prompt", "model_said", "batch"))
    messages = messages_of(turns)
    rows = [(turn.id, _as_stored(terms_in(text_of(turn, messages[turn.id])))) for turn in turns]
    execute(f"DELETE FROM {table(TurnWords)} WHERE turn_id IN ({marks(claimed)})", *claimed)
    places = ", ".join(["(%s, %s)"] * len(rows))
    execute(f"INSERT INTO {table(TurnWords)} (turn_id, words) VALUES {places}", *chain.from_iterable(rows))
