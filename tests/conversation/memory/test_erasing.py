"""Retention spares facts. Erasure takes them, and every repetition, down to the bytes of the database."""

import pytest

from components.knowledge.index.tokens import as_digits, tokens_of
from components.retrieval.terms import terms_of
from tests.conversation.history.support import text_of
from tests.conversation.memory.support import bury, recall, tell
from tests.conversation.privacy.support import files_with, tables_with
from tests.support.provider import call

PRUNE_MESSAGES = """
from django.utils import timezone
from components.conversation.archive import prune_some
while prune_some(timezone.now()):
    pass
"""


def assert_nowhere(server, *texts):
    assert {text: tables_with(server, text) | files_with(server, text) for text in texts} == {
        text: set() for text in texts
    }


def digits_of_the_database(server):
    """An entry of the search index stores its tokens as bytes, each after the digit f."""
    entries = [words for (words,) in server.query("SELECT words FROM components_searchentry")]
    return b"".join([*entries, *(path.read_bytes() for path in server.home.glob("console.sqlite3*"))]).hex()


@pytest.mark.parametrize("is_pruned", [False, True])
def test_erasing_a_person_takes_their_facts_from_everywhere(server, admin, group, model, is_pruned):
    said, fact, her = "I breed axolotls, quokkas, narwhals and okapis.", "has yaks", "erasable"
    group.post(said, sender=her, reply=False, message_id="told")
    tell(group, model, "Keep that in mind.", fact, sender=her)
    tell(group, model, "I keep goats.", "keeps goats", sender="bob")
    admin.post("/memory/follow/", platform="web", id=f"api:{her}", follows="yes").raise_for_status()
    bury(group)
    if is_pruned:
        server.shell(PRUNE_MESSAGES)
        assert recall(server, group.stream_id, "axolotls yaks") == [fact]
    model.replies.append(call("tool-search_memory", query="yak breeders"))
    group.say("Who has a yak, or can breed one?", sender="bob", mentioned=True)
    assert text_of(model.last).count(fact) == 2
    assert "recall" in str(server.query("SELECT spans FROM components_turn"))

    who = {"platform": "web", "sender_id": f"api:{her}"}
    exported = server.api.get("people/export", params=who).json()["memory"]
    assert ([one["text"] for one in exported["facts"]], exported["facts_follow_them"]) == ([fact], True)
    indexed = tokens_of(f"stream:{group.stream_id}:", terms_of("axolotls quokkas narwhals okapis"))
    indexed += tokens_of(f"facts:{group.stream_id}", terms_of(f"{her} yaks"))
    assert as_digits(indexed[-1:]) in digits_of_the_database(server)

    report = server.api.post("people/erase", json=who).raise_for_status().json()
    assert report["erased"]["Facts"] == 1
    assert_nowhere(server, fact, "axolotl", her, *indexed)
    left = digits_of_the_database(server)
    assert [token for token in indexed if as_digits([token]) in left] == []
    assert recall(server, group.stream_id, "keeps yaks", "fact") == ["keeps goats"]
    group.say("Who has a yak?", sender="bob", mentioned=True)
    assert fact not in text_of(model.last)


def test_erasing_a_conversation_takes_its_facts_and_leaves_its_memory_off(server, admin, chat, model):
    tell(chat, model, "I hoard persimmons.", "hoards persimmons", sender="hoarder")
    assert "hoards persimmons" in str(admin.get(f"/conversations/{chat.stream_id}/export/").json()["facts"])
    admin.post("/memory/switch/", stream_id=chat.stream_id, state="off").raise_for_status()
    server.api.post(f"streams/{chat.stream_id}/erase").raise_for_status()
    assert_nowhere(server, "persimmon")
    assert "An erased conversation" in admin.get("/memory/").text
    tell(chat, model, "I keep bees.", "keeps bees")
    assert chat.statuses() == ["denied"]
