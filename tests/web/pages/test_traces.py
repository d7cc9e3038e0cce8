"""Finding a turn, and what its trace says and leads to."""

import html
import re
import threading
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.template.loader import render_to_string

from components.calls.offer.store import TurnOffer
from components.models.phrase import phrase
from tests.support.provider import call, held, http_error, say
from tests.support.server import eventually
from tests.web.support import Login


@pytest.fixture(scope="module")
def admin(shared_server):
    return Login(shared_server)


@pytest.fixture
def listed(admin, chat):
    def ids(**filters):
        page = admin.get("/traces/", params={"platform": chat.address["platform"], **filters})
        return re.findall(r'id="turn-(\w+)"', page.raise_for_status().text)

    return ids


def span_page(admin, turn, kind, nth=0):
    span = [one for one in turn["spans"] if one["kind"] == kind][nth]
    return html.unescape(admin.get(f"/traces/{turn['id']}/spans/{span['id']}/").text)


def test_the_search_finds_all_that_was_said_and_who_said_it(model, chat, admin, listed):
    model.script(say("Refunded to the CAFÉ, see ORD7741 👍"), say("Nothing."))
    text = "padding " * 40 + "Заказы, Straße, ΟΔΟΣ: 我的快递到哪了"
    wanted = chat.say(text, sender="Žofia")["id"]
    other = chat.say("the 快车 and 递送")["id"]

    found = (
        "заказ",
        "ЗАКАЗЫ",
        "strasse",
        "οδος",
        "快递",
        "我的快递",
        "哪",
        "refund cafe",
        "7741",
        "zofia",
        "👍",
        wanted,
    )
    assert {query: listed(q=query) for query in found} == {query: [wanted] for query in found}
    assert listed(q="THE") == listed(q="快") == [other, wanted]
    assert listed(q="заказ nothing") == listed(q="?!") == listed(q='" NEAR * %') == []
    assert "CAFÉ, see ORD7741" in admin.get("/traces/", params={"q": "ord7741"}).text


def test_days_are_those_of_the_readers_zone(console, chat, admin, listed):
    turn = chat.say("hello")
    # These two are 26 hours apart, so they never have the same date.
    east, west = "Pacific/Kiritimati", "Etc/GMT+12"
    day = datetime.fromisoformat(turn["started_at"]).astimezone(ZoneInfo(east)).date()

    assert listed(first_day=day, last_day=day, zone=east) == [turn["id"]]
    assert listed(first_day=day, last_day=day, zone=west) == []
    assert listed(last_day=day - timedelta(days=1), zone=east) == []
    assert listed(first_day="0001-01-01", last_day="9999-12-31", zone=east) == [turn["id"]]
    refused = {
        "Enter a valid date": {"first_day": "yesterday"},
        "before the first": {"first_day": "2026-02-02", "last_day": "2026-02-01"},
        "does not know this time zone": {"zone": "Nowhere/At_all"},
    }
    for cause, filters in refused.items():
        assert cause in admin.get("/traces/", params=filters).text


def test_a_running_turn_is_listed_under_each_filter_that_fits(model, chat, admin, listed):
    model.script(call("tool-add", a=1, b=2), held(say("Three."), gate := threading.Event()))
    chat.post("Сложи числа")
    eventually(lambda: len(model.requests) == 2)

    [turn] = listed(status="running")
    fitting = ({}, {"q": "сложи"}, {"usable": "probe:tool:add"}, {"hours": 1})
    others = ({"status": "failed"}, {"q": "else"}, {"replays": "yes"}, {"director": "a:command:b"})
    assert [listed(**filters) for filters in (*fitting, *others)] == [[turn]] * 4 + [[]] * 4
    assert '"required"' in html.unescape(admin.get(f"/traces/{turn}/spans/1/").text)
    gate.set()
    eventually(lambda: listed(status="succeeded") == [turn])
    assert (listed(status="running"), listed(q="three")) == ([], [turn])


def test_turns_are_filtered_by_their_chatter_or_command(chat, admin, listed):
    offered = admin.get("/traces/").text
    for turn in (chat.say("hello"), chat.say("/help")):
        assert f'<option value="{turn["director"]}"' in offered
        assert listed(director=turn["director"]) == [turn["id"]]


def test_turns_are_filtered_by_what_they_called_and_by_how_they_ended(model, chat, listed):
    model.script(call("tool-add", a=1, b=2), say("3"), say("ok"))
    called, other = chat.say("add"), chat.say("hello")
    assert (listed(usable="probe:tool:add"), listed(usable="probe:action:write")) == ([called["id"]], [])
    assert (listed(status="succeeded"), listed(status="failed")) == ([other["id"], called["id"]], [])


def test_a_request_shows_the_schemas_that_it_carried(model, chat, admin):
    model.script(call("agent-echo_polish", text="a  b"), say("Tidy."), say("Done."))
    turn = chat.say("Polish it")

    for nth in (0, 1):
        page = span_page(admin, turn, "model", nth)
        assert "was not recorded" not in page
        assert page.count('"parameters"') == len(model.requests[nth]["tools"]) > 0
    first = next(span for span in turn["spans"] if span["kind"] == "model")
    assert "schemas" not in first["input"], "the turn's offer holds them once"


@pytest.mark.parametrize(
    ("verb", "statuses"),
    [("approve", ["succeeded", "succeeded", "approved"]), ("reject", ["rejected", "rejected"])],
)
def test_a_trace_tells_what_became_of_a_call_that_waited(console, model, chat, admin, listed, verb, statuses):
    model.script(call("action-mute", user="x", minutes=600), say("Asked."), say("Quokka."))
    turn = chat.say("Mute x", level="operator")["id"]
    [asked] = chat.calls()
    edit = {"arguments": {"user": "x", "minutes": 17}} if verb == "approve" else {}
    console.api.post(f"calls/{asked['id']}/{verb}", json=edit).raise_for_status()
    [follow_up] = eventually(lambda: listed(q="quokka", status="succeeded"))

    spans = [span for span in chat.turn(turn)["spans"] if span["kind"] in ("call", "approval")]
    assert [span["details"]["status"] for span in spans] == statuses
    page = admin.get(f"/traces/{turn}/").text
    for address in (
        f"/approvals/{asked['id']}/",
        f"/traces/{follow_up}/",
        f"/conversations/{chat.stream_id}/",
    ):
        assert f'href="{address}"' in page
    assert f'href="/traces/{turn}/"' in admin.get(f"/traces/{follow_up}/").text
    compared = re.findall(r"<pre>(?:<[^>]+>)*(\d+)", admin.get(f"/traces/{turn}/replays/").text)
    assert compared == (["600", "17"] if edit else ["600"])


def test_replays_are_apart_and_the_overviews_links_lead_to_what_it_counts(own_server):
    server = own_server(MOFOX_FAILED_TURNS=1)
    admin, chat = Login(server), server.chat()
    server.provider.script(say("Fine."), *[http_error(401, "no")] * 2)
    turn, old, failed = (chat.say(text)["id"] for text in ("hello", "old", "again"))
    server.query("UPDATE components_turn SET started_at = '2020-01-01 00:00:00' WHERE id = ?", old)
    server.provider.script(http_error(401, "no"), call("tool-boom"), say("Oh."))
    for _ in range(2):
        admin.post(f"/traces/{turn}/replay/").raise_for_status()

    def behind(address):
        return re.findall(r'id="turn-(\w+)"', admin.get(html.unescape(address)).text)

    overview = admin.get("/overview/").text
    assert behind("/traces/") == [failed, turn, old]
    assert behind(re.search(r'href="([^"]+status=failed[^"]+)"', overview)[1]) == [failed]
    assert len(behind(re.search(r'href="([^"]+replays=yes[^"]+)"', overview)[1])) == 2
    assert re.findall(r'id="costly-(\w+)"', overview) == [chat.stream_id, "replays"]
    assert "probe:tool:boom" not in overview


def test_past_a_hundred_the_usables_that_were_not_offered_are_grouped_by_reason():
    reasons = [phrase("It is off."), phrase("It <rests>.")]
    hidden = [{"signature": f"a:tool:t{n}", "reason": reasons[n % 2]} for n in range(103)]
    first, rest = render_to_string("parts/offer.html", {"offer": TurnOffer([], hidden)}).split("<details>")
    assert first.count("<small>") == 100
    assert re.findall(r"<p[^>]*>(.*?)</p>", rest) == [
        *("It is off.", "a:tool:t100, a:tool:t102"),
        *("It &lt;rests&gt;.", "a:tool:t101"),
    ]


def test_past_a_hundred_the_usables_on_offer_are_only_named():
    offered = [{"signature": f"a:tool:t{n}", "mode": "on"} for n in range(102)]
    first, rest = render_to_string("parts/offer.html", {"offer": TurnOffer(offered, [])}).split("<details>")
    assert first.count("<li>") == 100
    assert re.findall(r"<p[^>]*>(.*?)</p>", rest) == ["a:tool:t100, a:tool:t101"]
