"""At these prices a scripted reply, of 11 tokens in and 7 out, costs 0.1."""

import json
import re
import threading

import pytest

from tests.conversation.privacy.support import tables_with
from tests.support import probe
from tests.support.fixtures import QUICK
from tests.support.provider import ScriptedProvider, call, held, http_error, raw, say
from tests.support.receiver import Receiver
from tests.support.server import Server, eventually, write_plugin
from tests.web.support import Login

PRICE = {"input": 4000, "output": 8000}
DAY = "My budget for today is spent. I can answer again tomorrow."
MONTH = "My budget for this month is spent. I can answer again next month."
PERSON = "You have used your budget for today. I can answer you again tomorrow."

SPENDER = """
import asyncio, contextvars
from components.sdk import llm_api, send_api

async def _spend(how):
    models = llm_api.get_model_set_by_task("utils")
    if how == "own":
        models = [{"base_url": models[0]["base_url"], "model_identifier": "brought"}]
    try:
        if how == "embed":
            await llm_api.create_embedding_request(models, inputs=["a" * 400]).send()
        else:
            request = llm_api.create_llm_request(models, "chore")
            await (await request.add_payload(LLMPayload(ROLE.USER, "hi")).send(stream=False))
    except LLMLimitError:
        return "refused"
    return "done"

class Spend(BaseCommand):
    name = "spend"
    description = "Ask a model."

    @cmd_route("here")
    async def here(self, how: str):
        return await self._say(await _spend(how))

    @cmd_route("aside")
    async def aside(self, how: str):
        return await self._say(await asyncio.create_task(_spend(how), context=contextvars.Context()))

    async def _say(self, outcome):
        await send_api.send_text(outcome, self.stream_id)
        return True, outcome
"""


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with ScriptedProvider() as provider:
        server = Server(tmp_path_factory.mktemp("home"), provider, MOFOX_ALERT_SECONDS=0.05, **QUICK)
        write_plugin(server.plugins, "probe", probe.SOURCE)
        write_plugin(server.plugins, "spender", SPENDER)
        with server:
            yield server


@pytest.fixture(scope="module")
def login(shared_server):
    return Login(shared_server)


@pytest.fixture(autouse=True)
def _nothing_spent(console, login):
    set_budgets(login)
    set_price(login, **PRICE)
    for table in ("usage", "taskusage", "personusage"):
        console.query(f"DELETE FROM components_{table}")


def set_budgets(login, **amounts):
    assert login.post("/policies/budgets/money/", **amounts).is_success


def set_price(login, model="scripted", **amounts):
    assert login.post("/settings/prices/set/", model=model, **amounts).is_success


def by_task(server):
    rows = server.query("SELECT task, sum(cost) FROM components_taskusage GROUP BY task")
    return {task: round(cost, 6) for task, cost in rows}


def by_person(server):
    rows = server.query("SELECT sender_id, sum(cost) FROM components_personusage GROUP BY sender_id")
    return {sender: round(cost, 6) for sender, cost in rows}


def section(login, path, name):
    found = re.search(rf'<(section|p) id="{name}".*?</\1>', login.get(path).text, re.DOTALL)
    return " ".join(re.sub("<[^>]+>", " ", found[0]).split()) if found else ""


def whole_reply(**usage):
    choice = {"message": {"content": "ok"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, **usage}
    return raw(json.dumps({"choices": [choice], "usage": usage}).encode())


@pytest.mark.parametrize(("budget", "notice"), [("daily_budget", DAY), ("monthly_budget", MONTH)])
def test_a_spent_budget_stops_requests_and_each_chat_is_told_once(console, login, model, budget, notice):
    first, second = console.chat(), console.chat()
    first.say("Before it was set.")
    set_budgets(login, **{budget: 0.2})
    assert [first.say("Hello.")["replies"] for _ in range(3)] == [["ok"], [notice], []]
    assert "预算" in second.say("你好")["replies"][0]
    assert second.say("Hello.")["replies"] == []
    assert len(model.requests) == 2

    set_budgets(login, **{budget: 1})
    assert first.say("Hello.")["replies"] == ["ok"]


def test_what_an_earlier_day_or_month_spent_does_not_count(console, login, chat):
    chat.say("Hello.")
    console.query("UPDATE components_usage SET start = '2020-01-01 00:00:00'")
    console.query("UPDATE components_personusage SET hour = '2020-01-01 00:00:00'")
    set_budgets(login, daily_budget=0.1, monthly_budget=0.1, personal_budget=0.1)
    assert [chat.say("Hello.")["replies"] for _ in range(2)] == [["ok"], [MONTH]]


def test_a_budget_ends_a_turn_between_its_requests(login, model, chat):
    set_budgets(login, daily_budget=0.2)
    model.script(*(call("tool-add", a=number, b=1) for number in range(5)))
    turn = chat.say("Add.")
    assert (turn["replies"], turn["cost"], len(model.requests)) == ([DAY], pytest.approx(0.2), 2)


def test_each_person_has_a_budget_and_a_notice_of_their_own(console, login):
    set_budgets(login, personal_budget=0.1)
    group = console.chat("qq", "group")
    for sender in ("ann", "bob"):
        replies = [group.say("Hello.", sender=sender, mentioned=True)["replies"] for _ in range(3)]
        assert replies == [["ok"], [PERSON], []]
    assert console.chat("qq").say("And here?", sender="ann")["replies"] == [PERSON]
    assert "Someone has spent their budget for today." in section(login, "/overview/", "attention")


def test_an_owner_has_no_personal_limit(console, login):
    assert login.post("/policies/senders/set/", platform="qq", sender_id="api:boss", level=4).is_success
    set_budgets(login, personal_budget=0.1)
    chat = console.chat("qq")
    assert [chat.say("Hello.", sender="boss")["replies"] for _ in range(2)] == [["ok"], ["ok"]]
    assert "budget" not in section(login, "/overview/", "attention")


def test_those_who_ask_together_share_the_cost_and_one_cannot_silence_the_rest(console, login, model):
    set_budgets(login, personal_budget=0.1)
    group, gate = console.chat("qq", "group"), threading.Event()
    group.say("Hello.", sender="ann", mentioned=True)
    model.script(held(say("One moment."), gate))
    group.post("Hello.", sender="cat", mentioned=True)
    model.wait_for_requests(2)
    group.post("Me too.", sender="bob", mentioned=True)
    group.post("And me.", sender="ann", mentioned=True)
    gate.set()
    eventually(lambda: by_person(console) == {"api:ann": 0.15, "api:bob": 0.05, "api:cat": 0.1})


def test_no_person_pays_for_joining_in_or_for_a_replay(console, login, model, chat):
    model.script(say("yes"))
    console.chat(chat_type="group").say("Nice weather.")
    assert (by_task(console), by_person(console)) == ({"sub_actor": 0.1, "actor": 0.1}, {})

    login.post(f"/traces/{chat.say('Hello.')['id']}/replay/")
    eventually(lambda: by_task(console)["actor"] == 0.3)
    assert by_person(console) == {"api:1": 0.1}


@pytest.mark.parametrize(("how", "cost"), [("chat", 0.1), ("embed", 0.4)])
@pytest.mark.parametrize("where", ["here", "aside"])
def test_a_plugins_own_requests_count_and_are_refused(console, login, where, how, cost):
    chat = console.chat(chat_type="group")
    assert chat.say(f"/spend {where} {how}")["replies"] == ["done"]
    eventually(lambda: by_task(console) == {"utils": cost})
    assert by_person(console) == ({"api:1": cost} if where == "here" else {})
    set_budgets(login, daily_budget=cost)
    assert chat.say(f"/spend {where} {how}")["replies"] == ["refused"]


def test_a_model_with_no_price_is_not_limited_and_the_page_says_so(console, login, chat):
    set_budgets(login, daily_budget=0.1)
    chat.say("Hello.")
    assert section(login, "/policies/budgets/", "unpriced") == ""
    assert chat.say("/spend here own")["replies"] == ["done"]
    eventually(lambda: "has no price: brought" in section(login, "/policies/budgets/", "unpriced"))
    set_price(login, "brought", input=0, output=0)
    assert section(login, "/policies/budgets/", "unpriced") == ""
    assert chat.say("/spend here own")["replies"] == ["done"]


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 80}}, 0.24),
        ({"prompt_cache_hit_tokens": 80}, 0.24),
        ({"cached_tokens": 80}, 0.24),
        ({"cached_tokens": 5000}, 0.18),
        ({"prompt_tokens_details": None, "cached_tokens": "80"}, 0.48),
    ],
)
def test_cached_tokens_have_their_own_price(login, model, chat, usage, cost):
    model.script(whole_reply(**usage), whole_reply(**usage))
    assert chat.say("Hello.")["cost"] == pytest.approx(0.48)
    set_price(login, cached=1000, **PRICE)
    assert chat.say("Hello.")["cost"] == pytest.approx(cost)


def test_a_reply_that_breaks_off_costs_and_a_refused_request_does_not(console, model, chat):
    model.script(http_error(503, headers={"Retry-After": "0"}))
    assert chat.say("Hello.")["cost"] == pytest.approx(0.1)
    model.script(raw(b'data: {"choices": [{"delta": {"content": "Well"}}]}\n\n', cut=True))
    assert chat.say("Hello.")["cost"] > 0.2


def test_admins_are_told_once_at_four_fifths_and_once_at_the_end(console, login, chat):
    def told():
        changes = [json.loads(body)["data"] for *_, body in receiver.posts]
        return [
            (kind, one["summary"]) for data in changes for kind in ("began", "ended") for one in data[kind]
        ]

    low = "Today's budget is running out: four fifths of it are spent."
    spent = "Today's budget is spent, so no model with a price is asked."
    with Receiver() as receiver:
        login.post("/settings/options/webhook/", url=receiver.url)
        login.post("/settings/options/webhook/health/", enabled="yes")
        set_budgets(login, daily_budget=1)
        for _ in range(7):
            chat.say("Hello.")
        assert "budget" not in section(login, "/overview/", "attention")
        chat.say("Hello.")
        eventually(lambda: told() == [("began", low)])
        for _ in range(3):
            chat.say("Hello.")
        eventually(lambda: len(told()) == 2)
        set_budgets(login)
        eventually(lambda: len(told()) == 3)
        assert told() == [("began", low), ("began", spent), ("ended", spent)]
        login.post("/settings/options/webhook/remove/")


def test_the_overview_shows_cost_by_task_and_by_person(console, login, model):
    model.script(whole_reply(cached_tokens=80))
    console.chat().say("Hello.", sender="ann")
    console.chat().say("/spend here chat", sender="bob")
    assert section(login, "/overview/", "cost-by-task").endswith("actor 1 110 80 0.48 utils 1 18 0 0.10")
    assert re.search(r"ann 0.48 web .*bob 0.10$", section(login, "/overview/", "cost-by-person"))


def test_a_persons_totals_are_exported_and_erased_and_the_installations_stay(console):
    console.chat("qq").say("Hello.", sender="zebedee")
    who = {"platform": "qq", "sender_id": "api:zebedee"}
    [hour] = console.api.get("people/export", params=who).json()["costs"]
    assert hour["cost"] == pytest.approx(0.1)
    console.api.post("people/erase", json=who).raise_for_status()
    assert (tables_with(console, "zebedee"), by_task(console)) == (set(), {"actor": 0.1})


@pytest.mark.parametrize("amount", ["0", "-1", "nan", "inf", "five"])
def test_an_amount_that_is_no_budget_is_refused(console, login, amount):
    set_budgets(login, daily_budget=5)
    answer = login.post("/policies/budgets/money/", daily_budget=amount)
    assert (answer.status_code, [error["field"] for error in answer.json()["errors"]]) == (
        422,
        ["daily_budget"],
    )
    assert console.query("SELECT daily_budget FROM components_options") == [(5,)]


def test_what_a_turn_spent_before_a_crash_still_counts(console, login, model, chat):
    set_budgets(login, daily_budget=0.15)
    model.script(call("tool-add", a=1, b=2), held(say("It is 3."), gate := threading.Event()))
    chat.post("Add.")
    model.wait_for_requests(2)
    console.kill()
    gate.set()
    console.start()
    eventually(lambda: chat.texts() == ["ok"])
    assert chat.say("Hello.")["replies"] == [DAY]
