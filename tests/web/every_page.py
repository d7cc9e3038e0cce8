"""An installation with a history, and the address of every page in it."""

import json
import re
import textwrap

from django.urls import URLResolver, get_resolver

from tests.knowledge.files import FAQ
from tests.knowledge.support import Base
from tests.support.provider import call, http_error, say
from tests.support.server import eventually, write_plugin
from tests.web.site.support import add_site

_TOOL = """
    class Lookup{number}(BaseTool):
        name = "lookup_{plugin}_{number}"
        description = "Look up record kind {number} of department {plugin} by its key, newest first."

        async def execute(self, key: str, limit: int = 10):
            if key == "broken":
                raise RuntimeError("the department's API is gone")
            return True, [{{"key": key, "row": row, "state": "in stock"}} for row in range(limit)]
"""
_TOOLS_A_PLUGIN = 20
_ANSWER = "Here is what I found. The order left the warehouse today, and should be with you in two days. " * 2
_SAMPLES = """
    import json
    from django.db.models import Count, F
    from components.models import *
    # A decided one if there is any: a pending one may share its turn with another, which costs a query.
    asked = Call.objects.filter(expires_at__isnull=False).earliest(F("ended_at").asc(nulls_last=True))
    print(json.dumps({
        "stream_id": Turn.objects.values("stream").annotate(n=Count("*")).latest("n")["stream"],
        "turn_id": asked.turn_id,
        "call_id": Call.needing_a_person().earliest("created_at").pk,
        "provider_id": Provider.objects.earliest("pk").pk,
        "base_id": KnowledgeBase.objects.earliest("pk").pk,
        "document_id": Document.objects.earliest("pk").pk,
        "passage_id": Passage.objects.earliest("pk").pk,
        "persona_id": Persona.objects.earliest("pk").pk,
        "site_id": Site.objects.earliest("pk").pk,
    }))
"""
# The filters that cost most: those that match nothing, and so read everything.
_FILTERED = (
    "/overview/?range=24h",
    "/overview/?range=90d",
    "/conversations/?q=nowhere",
    "/conversations/?q=parcel",
    "/conversations/{stream_id}/?q=nowhere",
    "/people/?q=nowhere",
    "/people/person/?platform=web&id=api:1",
    "/traces/?q=nowhere",
    "/traces/?q=parcel",
    "/traces/?q=退款+tea",
    "/traces/?q=parcel&status=stopped",
    "/traces/?q=parcel&last_day=2020-01-01",
    "/traces/?director=nowhere",
    "/traces/?replays=yes",
    "/traces/?status=failed",
    "/traces/?status=succeeded",
    "/traces/?platform=qq",
    "/traces/?stream={stream_id}",
    "/traces/?usable=department0:tool:lookup_0_0",
    "/traces/?usable=department0:tool:lookup_0_1",
    "/policies/?q=nowhere",
    "/registry/components/?q=nowhere",
    "/settings/audit/?q=nowhere",
)
# Downloads, and addresses that exist only for a moment.
_NOT_PAGES = {
    "attachment",
    "inbox-file",
    "sticker-picture",
    "find-message",
    "export-conversation",
    "export-person",
    "erasure",
    "export-turn",
    "export-checks",
    "welcome",
    "language",
    "review-install",
}


def write_departments(server, tools, first=0):
    for plugin in range(first, first + tools // _TOOLS_A_PLUGIN):
        source = "".join(_TOOL.format(plugin=plugin, number=number) for number in range(_TOOLS_A_PLUGIN))
        write_plugin(server.plugins, f"department{plugin}", source)


def take_real_turns(server):
    """The five kinds of turn that tests/benchmarks/history.py copies."""
    Base(server, platforms=[]).add("faq.md", FAQ)
    provider = server.provider
    provider.responder = lambda body: say(_ANSWER)
    replies = {
        "chat": [],
        "tool": [call("tool-lookup_0_0", key="A-1")],
        "broken tool": [call("tool-lookup_0_0", key="broken")],
        "broken model": [http_error(400, "The model is overloaded.")],
        "approval": [call("action-erase_notes", containing="milk")],
    }
    for text, script in replies.items():
        chat = server.chat()
        for _ in range(5):
            chat.say("When does order A-1 arrive? I asked last week, and have heard nothing since.")
        provider.script(*script)
        chat.say(text)
        if text == "broken model":
            eventually(lambda chat=chat: len(chat.texts()) > 5)
    answered = len(chat.texts())
    server.api.post(f"calls/{chat.calls()[0]['id']}/approve").raise_for_status()
    eventually(lambda: len(chat.texts()) > answered)


def fill(server, turns, team):
    server.shell(f"from tests.benchmarks.history import fill; fill({turns}, {team})", timeout=1800)


def _routes(patterns, prefix="/"):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, prefix + str(entry.pattern))
        elif entry.name not in _NOT_PAGES:
            yield prefix + str(entry.pattern)


def every_page(server, login):
    """Each route of the URL map that answers a GET, and some with filters: its pattern, and an address."""
    if not server.query("SELECT 1 FROM components_site"):
        add_site(login)
    samples = json.loads(server.run("shell", "-v0", "-c", textwrap.dedent(_SAMPLES)).stdout)
    samples |= {"signature": "department0:tool:lookup_0_0", "span_id": 1}
    pages = {}
    for route in _routes(get_resolver().url_patterns):
        if route.startswith(("/api/v1/", "/v1/", "/healthz", "/chat/")):
            continue
        known = samples | {"name": "voice" if route.startswith("/settings/") else "department0"}
        address = re.sub(r"<(?:\w+:)?(\w+)>", lambda found, known=known: str(known.get(found[1], 1)), route)
        answer = login.get(address, follow_redirects=True)
        if answer.status_code != 405:
            assert answer.status_code == 200, f"{route} answers {answer.status_code}: give it a sample."
            pages[route] = answer.url.raw_path.decode()
    return pages | {pattern: pattern.format(**samples) for pattern in _FILTERED}
