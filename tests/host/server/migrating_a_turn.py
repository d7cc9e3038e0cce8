"""For `shell`: migrate an empty database, store a turn on the way, and print what is read of it after."""

import json

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from components.conversation.turns import search
from components.knowledge import index
from components.knowledge.index.full_text import entries_with
from components.knowledge.index.tokens import digest
from components.models import Stream, Turn
from components.tracing.requests import load_requests, store_request

old = MigrationExecutor(connection).migrate([("components", "0028_handovers")]).apps.all_models["components"]
asked = {"role": "user", "content": 'Where is "C:\\茶"?'}
stream = old["stream"].objects.create(id="s")
spans = [{"id": 0, "input": None}, {"id": 1, "input": None}]
turn = stream.turns.create(
    id="old", level=2, prompt="Oolong", shown=["notes:tool:search_notes"], spans=spans, searchable=True
)
series = -8177915665761408788  # Of this stream's chatter, so that the next request builds on it.
old["sentrequest"].objects.create(turn=turn, span=0, series=series, parts=[asked, {}])
message = stream.messages.create(text="oolong")
words = " ".join(index.Item.of("talk", "oolong").tokens)
old["searchentry"].objects.create(message=message, scope=digest("talk"), words=words, length=1)
old["searchentry"].objects.create(turn=turn, scope=digest("turns"), words="0123abcd", length=1)

call_command("migrate", verbosity=0)

with transaction.atomic():
    turn = Turn.objects.get()
    later = {"messages": [asked, {"role": "user", "content": "And now?"}]}
    store_request(turn, {"id": 1, "name": "chatter", "input": later})
    search.index_turns([turn.pk])
    read = {
        "shown": turn.shown,
        "requests": [span["input"]["messages"] for span in load_requests(turn).spans],
        "turns found": list(Turn.objects.filter(search.having("ool")).values_list("pk", flat=True)),
        "messages found": [len(index.search_words(["talk"], "oolong", 5))],
    }
    Stream.objects.all().delete()
    read["messages found"].append(len(entries_with([[words]], 5)[0]))
print(json.dumps(read))  # noqa: T201
