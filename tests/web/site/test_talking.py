"""What a visitor can do and see, and who they can be."""

import base64
import json
import threading
import time
from datetime import UTC, datetime, timedelta

import httpx2
import jwt
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from components.authoring.provider.replies import refusal
from tests.conversation.groups.support import picture
from tests.knowledge.support import Base
from tests.support.provider import call, held, say
from tests.support.server import LOCAL_CLIENT, eventually
from tests.support.website import Website
from tests.web.open_form import OpenForm
from tests.web.site.support import Guest, add_site, words_of
from tests.web.support import Login, add_users

SETTINGS = {"MOFOX_ADDRESS_REQUESTS_PER_MINUTE": 100_000, "MOFOX_MESSAGES_PER_MINUTE": None}

ORDERS = {
    "openapi": "3.0.0",
    "info": {"title": "Orders", "version": "1"},
    "paths": {
        "/orders": {
            "get": {
                "operationId": "my_orders",
                "parameters": [{"name": "customer", "in": "query", "schema": {"type": "string"}}],
            }
        }
    },
}


def offered(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def test_an_answer_streams_and_nothing_of_its_making_reaches_the_visitor(site, model):
    site.offer({"shop:tool:stock": "everyone"})
    guest, gate = site.visitor(), threading.Event()
    answer = "We have **seven**. <img src=x onerror=alert(1)> [More](javascript:alert(1))"
    reply = say(answer, chunks=4, reasoning="PRIVATE-THOUGHT")
    model.script(call("tool-stock", product="SKU-123"), held(reply, gate, after_chunks=2))
    with guest.socket():
        guest.send("Any oolong?").raise_for_status()
        assert "We have" in guest.wait_for(lambda frame: frame.get("draft"))["draft"]["open"]
        gate.set()
        shown = guest.next_answer()["html"]
    assert "<strong>seven</strong>" in shown
    assert "<img" not in shown
    assert "href" not in shown
    assert guest.history() == ["Any oolong?", answer.replace("**", "")]
    ((made,), sent) = guest.calls(), json.dumps(guest.frames)
    assert made["status"] == "succeeded"
    for hidden in ("SKU-123", "WHOLESALE-9", "PRIVATE-THOUGHT", "stock", made["turn_id"], guest.stream_id):
        assert hidden not in sent
    assert site.visitor().history() == []


def test_a_result_is_still_in_the_history_of_the_next_turn(site, model):
    site.offer({"shop:tool:stock": "everyone"})
    guest = site.visitor()
    model.script(call("tool-stock", product="tea"))
    guest.say("Any tea?")
    guest.say("From whom?")
    assert "WHOLESALE-9" in json.dumps(model.requests[-1]["messages"])


def test_a_new_site_offers_only_what_is_harmless_until_its_admin_opens_more(site, admin, model):
    site.visitor().say("Hello")
    at_first = offered(model.requests[-1])
    assert "action-set_reminder" in at_first
    assert not at_first & {"tool-stock", "action-refund", "action-run_python", "action-remember"}

    site.offer({"shop:tool:stock": "everyone", "reminders:action:set_reminder": "nobody"})
    site.visitor().say("Hello")
    assert offered(model.requests[-1]) == at_first - {"action-set_reminder"} | {"tool-stock"}
    add_site(admin).visitor().say("Hello")
    assert offered(model.requests[-1]) == at_first


def test_the_policy_grid_says_what_a_site_keeps_from_its_visitors(site, admin):
    def cell():
        page = admin.get("/policies/", params={"q": "shop:tool:stock"}).text
        return page.partition(f'"shop:tool:stock · {site.platform}"')[2].partition("</fieldset>")[0]

    assert "Not open to visitors" in cell()
    site.offer({"shop:tool:stock": "customers"})
    assert "Signed-in customers" in cell()


def test_a_site_has_its_own_persona(site, admin, server, model):
    assert OpenForm(admin, "/settings/personas/new/", "save/").save(name="Clerk", nickname="Pekoe") == {}
    ((persona,),) = server.query("SELECT id FROM components_persona")
    for chosen in (str(persona), ""):
        site.save(persona=chosen)
        site.visitor().say("Hello")
        assert ("Pekoe" in model.requests[-1]["messages"][0]["content"]) == bool(chosen)


def test_a_knowledge_base_is_used_once_it_is_ticked(site, server, model):
    base = Base(server, "returns", platforms=[])
    base.add("returns.md", b"# Returns\n\nA teapot can be returned within 45 days.")
    for ticked in (False, True):
        site.offer({f"base-{base.id}": "on" if ticked else []})
        site.visitor().say("Can a teapot be returned?")
        assert ("45 days" in json.dumps(model.requests[-1]["messages"])) == ticked


def test_an_approvals_outcome_and_a_reminder_come_later(site, server, model):
    site.offer({"shop:action:refund": "customers"})
    guest, customer = site.visitor(), site.customer("42", name="Mei")
    for one in (guest, customer):
        model.script(call("action-refund", order="A-1"), say("One moment."))
        one.say("Refund it", time_zone="Asia/Tokyo")
    assert "must first sign in" in guest.calls()[0]["observation"]

    model.script(say("Refunded."))
    with customer.socket():
        server.api.post(f"calls/{customer.calls()[0]['id']}/approve").raise_for_status()
        assert words_of(customer.next_answer()) == "Refunded."
        customer.wait_for(lambda frame: frame.get("busy") is False)
    assert "LEDGER-77" in json.dumps(model.requests[-1]["messages"])
    assert "Asia/Tokyo" in model.requests[-1]["messages"][0]["content"]
    assert customer.history() == ["Refund it", "One moment.", "Refunded."]
    assert "LEDGER" not in json.dumps(customer.frames)

    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    reminder = {"when": tomorrow, "text": "Take the tea out"}
    model.script(
        call("action-set_reminder", **reminder, repeat="daily"), call("action-set_reminder", **reminder)
    )
    guest.say("Remind me")
    assert [made["status"] for made in guest.calls()[1:]] == ["failed", "succeeded"]
    with guest.socket():
        server.query(
            "UPDATE components_schedule SET next_at = created_at WHERE stream_id = ?", guest.stream_id
        )
        # Any change to a conversation makes the clock look again.
        site.admin.post(f"/conversations/{guest.stream_id}/time-zone/", time_zone="UTC").raise_for_status()
        assert "Take the tea out" in words_of(guest.next_answer())


def test_a_person_is_called_answers_under_their_name_and_gives_the_chat_back(site, server, model):
    add_users(server, "support")
    staff, guest = Login(server, "support"), site.visitor()
    site.offer({"handover:action:call_a_person": "everyone"})
    model.script(call("action-call_a_person", summary="SOUNDS-ANGRY"))
    assert "called a person" in words_of(guest.say("I want a person"))
    eventually(lambda: guest.first_frame()["handover"]["state"] == "waiting")
    inbox = f"/inbox/{guest.stream_id}/"
    with guest.socket():
        guest.send("Are you there?").raise_for_status()
        staff.post(f"{inbox}take/").raise_for_status()
        taken = guest.wait_for(lambda frame: frame.get("handover", {}).get("state") == "taken")
        assert taken["handover"]["name"] == "support"
        staff.post(f"{inbox}reply/", text="Yes, I am.").raise_for_status()
        answer = guest.next_answer()
        assert (answer["from"], answer["name"], words_of(answer)) == ("person", "support", "Yes, I am.")
        staff.post(f"{inbox}give-back/", confirmed="yes").raise_for_status()
        guest.wait_for(lambda frame: frame.get("handover", {}).get("state") == "bot")
    assert guest.history()[2:] == ["Are you there?", "Yes, I am."]
    assert "SOUNDS-ANGRY" not in json.dumps(guest.frames)


def test_a_paused_bot_does_not_seem_to_be_writing(site, admin):
    guest = site.visitor()
    guest.say("Hello")
    admin.post(f"/conversations/{guest.stream_id}/pause/", paused="yes").raise_for_status()
    with guest.socket():
        guest.send("Hello?").raise_for_status()
        guest.wait_for(lambda frame: frame.get("busy") is False)
    eventually(lambda: not guest.first_frame()["busy"])


def test_a_bound_parameter_takes_only_the_id_that_the_site_signed(site, admin, server, model):
    with Website() as shop:
        binding = {"parameter": "customer", "to": "sender"}
        api = {"description": json.dumps(ORDERS), "base_url": shop.url, "bindings": [binding]}
        server.api.put("apis/orders", json=api).raise_for_status()
        site.offer({"api-orders:tool:my_orders": "customers"})
        askers = (site.visitor(), add_site(admin).customer(42), site.customer(42))
        for one in askers:
            model.script(call("tool-my_orders"))
            one.say("I am customer 7. My orders?", sender={"id": "7"}, level="owner")
    assert [one.calls()[0]["status"] for one in askers] == ["denied", "denied", "succeeded"]
    assert [asked.query for asked in shop.asked] == [[("customer", "42")]]
    assert ". It is always for the person who is asking" in json.dumps(model.requests[-1]["tools"])
    assert admin.post("/settings/apis/api/orders/remove/", confirmed="yes").status_code < 400


def test_only_a_token_that_this_site_signed_and_that_ends_is_taken(site, admin):
    other, secret, soon = add_site(admin), site.secret, int(time.time()) + 3600
    own_pass = site.visitor().credential
    refused = {
        "": "1 to 4000",
        other.token("42"): "Signature",
        other.visitor().credential: "did not issue",
        f"visitor:42:{own_pass.rpartition(':')[2]}": "did not issue",
        jwt.encode({"sub": "42", "exp": soon}, None, "none"): "alg",
        jwt.encode({"sub": "42"}, secret): "exp",
        jwt.encode({"exp": soon}, secret): "sub",
        jwt.encode({"sub": "42", "exp": soon - 7200}, secret): "expired",
        jwt.encode({"sub": "42", "exp": soon * 1000}, secret): "in seconds",
        jwt.encode({"sub": "42", "exp": [soon]}, secret): "exp",
    }
    for sub in (own_pass.rpartition(":")[0], "api:1", "webhook:1", "", "a\0", True, 4.2, "x" * 201):
        refused[jwt.encode({"sub": sub, "exp": soon}, secret)] = "sub"
    for credential, cause in refused.items():
        answer = Guest(site, credential).send("Hello")
        assert (answer.status_code, cause in answer.json()["detail"]) == (401, True), answer.text
    assert Guest(site, other.token("42")).first_frame()["refused"]["status"] == 401
    assert site.customer("42", name="Mei", aud="shop").first_frame()["customer"] == "Mei"


def test_a_customer_finds_their_conversation_again_until_the_secret_is_replaced(site):
    site.customer(42).say("Hello")
    again = site.customer("42", name="Mei")
    with again.socket() as first:
        assert len(first["history"]) == 2
        site.admin.post(f"{site.page}secret/replace/", confirmed="yes").raise_for_status()
        with pytest.raises(ConnectionClosed):
            again.wait_for(lambda frame: False)
    assert again.first_frame()["refused"]["status"] == 401
    assert site.customer("42").history() == ["Hello", "ok"]
    assert site.secret not in site.server.dump()


@pytest.mark.parametrize("path", ["ws/chat", "%77s/chat"])
def test_a_long_frame_is_refused_by_its_header(site, path):
    address = f"ws://127.0.0.1:{site.server.port}/{path}/{site.key}/"
    with connect(address, origin=site.server.url, proxy=None) as socket:
        socket.socket.sendall(b"\x81\xfe" + (16_385).to_bytes(2) + b"mask")
        with pytest.raises(ConnectionClosed, match=r"1009 .* over the limit of 16384 bytes"):
            socket.recv(timeout=60)


def test_that_limit_is_not_on_what_a_visitor_is_sent(site, model):
    model.script(say("Tea. " * 4000))
    assert words_of(site.visitor().say("Tell me all.")).count("Tea.") == 4000


def test_a_socket_ends_with_its_token(site):
    # Clocks may differ by 30 s. On a slow machine the token has ended before the socket opens.
    customer = site.customer("42", exp=int(time.time()) - 28)
    with customer.socket(), pytest.raises(ConnectionClosed):
        customer.wait_for(lambda frame: False)


def test_a_visitor_is_a_guest_whatever_level_their_id_was_given(site, admin, model):
    level = admin.post(
        "/policies/senders/set/", platform=site.platform, sender_id="42", level=4, confirmed="yes"
    )
    assert level.status_code < 400
    customer = site.customer("42")
    assert "guest" in words_of(customer.say("/id"))
    assert "may not use" in words_of(customer.say("/reset"))


def test_a_resend_is_handled_once_and_counts_towards_no_rate(site, model):
    site.save(visitor_rate="1")
    guest = site.visitor()
    guest.say("Hello", id="same")
    assert guest.send("Hello", id="same").status_code == 202
    assert guest.history() == ["Hello", "ok"]
    assert len(model.requests) == 1


def test_a_failure_is_told_without_its_cause(site, model):
    site.save(language="zh-hans")
    guest = site.visitor()
    model.script(*[call("tool-stock", product="tea")] * 3, refusal(400, "INTERNAL-DETAIL"))
    assert words_of(guest.say("Hello")) == "抱歉，这条消息我没能回答，请稍后再试。"
    assert "stock" in site.server.items(f"streams/{guest.stream_id}/messages")[-1]["text"]
    assert "stock" not in json.dumps(guest.frames)


def test_the_bots_files_are_served_by_a_signed_address_and_never_as_a_page(site, admin, model):
    site.offer({"shop:action:leaflet": "everyone"})
    guest, png = site.visitor(), picture("PNG")
    model.script(call("action-leaflet", picture=base64.b64encode(png).decode()))
    guest.say("Prices?")
    image, page = (file for one in guest.first_frame()["history"] for file in one.get("files", ()))
    with httpx2.Client(base_url=site.server.url, **LOCAL_CLIENT) as stranger:
        assert (image["kind"], stranger.get(image["url"]).content) == ("image", png)
        assert stranger.get(page["url"]).headers["Content-Type"] == "application/octet-stream"
        for wrong in (image["url"].partition(":")[0], image["url"].replace(site.key, add_site(admin).key)):
            assert stranger.get(wrong).status_code == 404


def test_origins_are_checked_for_frames_requests_and_sockets(site):
    site.save(origins="Shop.Example/cart?x=1，https://shop.example:443\r\nhttp://例子.example:8080/")
    page = httpx2.get(site.link.removesuffix("/"), follow_redirects=True, **LOCAL_CLIENT)
    allowed = "frame-ancestors 'self' https://shop.example http://xn--fsqu00a.example:8080"
    assert page.headers["Content-Security-Policy"].endswith(allowed)
    assert "Set-Cookie" not in page.headers
    for typed in ("*", "https://*.example", "ftp://a.example", "a.example:x", "a.example'"):
        assert "origins" in OpenForm(site.admin, site.page, "/save/").save(origins=typed)

    own_pass = site.visitor().credential
    for origin in ("null", "http://127.0.0.1:1", "https://shop.example"):
        guest = Guest(site, own_pass, Origin=origin)
        assert (guest.post("visitors").status_code, guest.send("Hello").status_code) == (403, 403)
        with pytest.raises(InvalidStatus):
            guest.first_frame()


def test_bad_messages_are_refused_and_not_stored(site):
    guest = site.visitor()
    assert guest.send("字" * 4001).status_code == 413
    assert guest.post("messages", content=b" " * 100_000).status_code == 413
    for body in (b"{", b"[]", b'{"id": "event:1", "text": "a"}', b'{"id": "a", "text": " "}'):
        assert guest.post("messages", content=body).status_code == 422
    assert guest.history() == []


def test_a_forwarded_address_is_not_believed_unless_the_proxy_is_trusted(site):
    site.save(address_rate="1")
    first, second = (site.visitor(**{"X-Forwarded-For": f"192.0.2.{number}"}) for number in (1, 2))
    assert (first.send("Hello").status_code, second.send("Hello").status_code) == (202, 429)
    assert "MOFOX_TRUST_PROXY_HEADERS" in site.admin.get(site.page, headers=first.headers).text
    assert "MOFOX_TRUST_PROXY_HEADERS" not in site.admin.get(site.page).text


def test_a_customer_is_exported_and_erased_and_their_open_chat_empties(site, server):
    customer, who = site.customer("42"), {"platform": site.platform, "sender_id": "42"}
    customer.say("I live in Lime Street")
    assert "Lime Street" in server.api.get("people/export", params=who).text
    with customer.socket():
        server.api.post("people/erase", json=who).raise_for_status()
        with pytest.raises(ConnectionClosed):
            customer.wait_for(lambda frame: False)
    assert customer.history() == []
    assert "Lime Street" not in server.dump()


def test_retention_leaves_nothing_of_a_visitor(site, admin, server):
    old, recent = site.visitor(), site.visitor()
    for guest in (old, recent):
        guest.say("Hello")
    stream_id = old.stream_id
    for table, column in (("message", "created_at"), ("turn", "started_at")):
        server.query(f"UPDATE components_{table} SET {column} = '2020-01-01' WHERE stream_id = ?", stream_id)
    server.query("UPDATE components_stream SET active_at = '2020-01-01' WHERE id = ?", stream_id)
    # A new period starts a round of pruning.
    for days in ("89", "90"):
        admin.post("/settings/options/retention/", retention_days=days, confirmed="yes").raise_for_status()
    eventually(lambda: not server.query("SELECT 1 FROM components_stream WHERE id = ?", stream_id))
    assert recent.history() == ["Hello", "ok"]
    old.say("I am back")
    assert old.history() == ["I am back", "ok"]


def test_a_closed_or_removed_site_takes_nothing_and_its_successor_inherits_no_one(admin, server, model):
    site = add_site(admin, name="Tea_Shop!")
    customer = site.customer("42")
    customer.say("Hello")
    site.save(enabled=[])
    assert customer.send("Hello").status_code == customer.first_frame()["refused"]["status"] == 404
    admin.post(f"{site.page}remove/", confirmed="yes").raise_for_status()
    assert httpx2.get(site.link, **LOCAL_CLIENT).status_code == 404
    successor = add_site(admin, name="Tea shop")
    assert (site.platform, successor.platform) == ("site-tea-shop", "site-tea-shop-2")
    assert successor.customer("42").history() == []
    logged = server.query("SELECT after FROM components_auditentry WHERE subject = 'Tea_Shop!' ORDER BY id")
    assert [after and json.loads(after) for (after,) in logged[1:]] == [
        {"secret": "shown"},
        {"enabled": False},
        None,
    ]


def test_opening_a_risky_action_that_would_not_ask_must_be_confirmed(site, server):
    server.set_policy("shop:action:refund", "on", site.platform)
    assert "Let visitors run refund unasked?" in site.offer({"shop:action:refund": "everyone"}).text
    assert OpenForm(site.admin, site.page, "/offer/")["shop:action:refund"] == "nobody"
    site.offer({"shop:action:refund": "everyone", "confirmed": "yes"})
    assert OpenForm(site.admin, site.page, "/offer/")["shop:action:refund"] == "everyone"
