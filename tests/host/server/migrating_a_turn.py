"""For `shell`: migrate an empty database, store a turn on the way, and print what is read of it after."""

import json
import zlib

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from components.conversation.turns import search
from components.knowledge import index
from components.knowledge.index.full_text import counts_of
from components.knowledge.index.tokens import digest, in_sample
from components.models import Stream, Turn
from components.retrieval.terms import terms_of
from components.tracing.requests import load_requests, store_requests


def tokens_as_they_were(text):
    return [f"{zlib.crc32(f'talk {term}'.encode()):08x}" for term in terms_of(text)]


old = MigrationExecutor(connection).migrate([("components", "0028_handovers")]).apps.all_models["components"]
asked = {"role": "user", "content": 'Where is "C:\\茶"?'}
stream = old["stream"].objects.create(id="s")
spans = [{"id": 0, "input": None}, {"id": 1, "input": None}]
turn = stream.turns.create(
    id="old", level=2, prompt="Oolong", shown=["notes:tool:search_notes"], spans=spans, searchable=True
)
series = -8177915665761408788  # Of this stream's chatter, so that the next request builds on it.
old["sentrequest"].objects.create(turn=turn, span=0, series=series, parts=[asked, {}])
teas = "oolong assam sencha matcha rooibos keemun darjeeling"
tokens = tokens_as_they_were(teas)
assert "f" in "".join(tokens)  # That digit now stands between tokens.
for words in (" ".join([*tokens, f"s{tokens[0]}"]), tokens[0], ""):
    message = stream.messages.create(text=teas)
    old["searchentry"].objects.create(message=message, scope=digest("talk"), words=words, length=1)
old["searchentry"].objects.create(turn=turn, scope=digest("turns"), words="0123abcd", length=1)

indexed = MigrationExecutor(connection).migrate([("components", "0030_senders_index")]).apps
later_turn = indexed.get_model("components", "Turn").objects.create(
    id="later", stream_id="s", level=2, searchable=True
)
indexed.get_model("components", "TurnWords").objects.create(
    turn_id=later_turn.pk, words=f" {search.scrambled('assam')}"
)

call_command("migrate", verbosity=0)

with transaction.atomic():
    turn = Turn.objects.get(pk="old")
    later = {"messages": [asked, {"role": "user", "content": "And now?"}]}
    store_requests(turn, [{"id": 1, "name": "chatter", "input": later}])
    search.index_turns([turn.pk])
    read = {
        "shown": turn.shown,
        "requests": [span["input"]["messages"] for span in load_requests(turn).spans],
        "turns found": [Turn.objects.get(search.having(query)).pk for query in ("ool", "a", "assa")],
        "messages found": [len(match.terms) for match in index.search_words(["talk"], teas, 5)],
    }
    (token,) = index.Item.of("talk", "oolong").tokens
    read["entries"] = [counts_of([[token], [in_sample(token)]], 5)]
    Stream.objects.all().delete()
    read["entries"].append(counts_of([[token], [in_sample(token)]], 5))
print(json.dumps(read))  # noqa: T201
