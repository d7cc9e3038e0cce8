"""Finding turns by their words, on the database that the tests run with."""

import random

import pytest

from components.conversation.turns import search
from components.models import Stream, Turn

pytestmark = pytest.mark.django_db


def store(*prompts):
    stream, _ = Stream.objects.get_or_create(id="one")
    ids = [stream.turns.create(level=2, prompt=prompt).pk for prompt in prompts]
    search.index_turns(ids)
    return ids


def found(query, **filters):
    return set(Turn.objects.filter(search.having(query), **filters).values_list("prompt", flat=True))


@pytest.fixture(params=["few match", "thousands match"])
def however_many_match(request, monkeypatch):
    if request.param == "thousands match":
        monkeypatch.setattr(search, "_MOST_LISTED", 1)


def test_a_turn_is_found_by_just_the_beginnings_of_its_words_and_the_parts_of_its_chinese(however_many_match):
    chance = random.Random(1)
    said = {}
    for _ in range(60):
        word = "".join(chance.choices("azяж", k=chance.randint(1, 24)))
        phrase = "".join(chance.choices("订单快の한𠀀", k=chance.randint(1, 9)))
        said[f"({word}{phrase}.)"] = word, phrase
    store(*said)
    for word, phrase in said.values():
        start = chance.randrange(len(phrase))
        beginning, part = word[: chance.randint(1, 24)], phrase[start : start + chance.randint(1, 2)]
        query = f"{beginning.upper()} {part}"
        expected = {text for text, its in said.items() if its[0].startswith(beginning) and part in its[1]}
        assert found(query) == expected == {text for text in said if search.matches(text, query)}


@pytest.mark.parametrize(
    ("text", "query", "other"),
    [
        ("Straße", "STRASS", "tras"),
        ("Café", "cafe", "cafes"),
        ("ΟΔΟΣ", "οδος", "δος"),
        ("𝐁𝐨𝐥𝐝", "bold", "old"),
        ("ORD7741", "ord 77", "741"),
        ("fine 👍🎉", "🎉", "🎉👍"),
        ("x" * 40, "x" * 30, "xy"),
        ("我的快递到哪了", "的快递到", "快到"),
    ],
)
def test_words_are_folded(however_many_match, text, query, other):
    store(text, "Something else")
    assert (found(query), found(other), found(query, status="failed")) == ({text}, set(), set())


def test_the_index_forgets_a_deleted_turn():
    gone, _ = store("salmon", "salt")
    Turn.objects.filter(pk=gone).delete()
    assert len(search.turns_with([search.scrambled("sal")], 10)) == 1
