"""Off is off, and every absence has a reason."""

import pytest

from components.calls.offer.store import mark_shown, read_offer, shown_signatures
from components.models import Offer, Turn
from tests.support.probe import observations, offered_names, runs
from tests.support.provider import call, say

WRITE = "probe:action:write"


def reasons(turn):
    return {item["signature"]: item["reason"] for item in turn["hidden"]}


def test_every_usable_is_offered_or_has_a_reason(console, model, chat):
    turn = chat.say("hello")
    public = {
        c["signature"] for c in console.items("components") if c["parameters"] and "." not in c["signature"]
    }
    assert set(turn["offered"]) | set(reasons(turn)) == public
    assert not set(turn["offered"]) & set(reasons(turn))
    assert all(reasons(turn).values())
    assert len(offered_names(model.requests[0])) == len(turn["offered"])


@pytest.mark.parametrize(
    ("signature", "reason"),
    [
        ("picky:tool:groups_only", "It works only in group chats."),
        ("picky:tool:qq_only", "It works only on qq."),
        ("picky:tool:other_chatter", "Only these chatters may use it: reception."),
        ("picky:tool:orphan", "It depends on nowhere:service:gone, which is missing or disabled."),
        ("picky:action:shy", "Its go_activate() said no."),
        ("probe:action:moderate", "It needs the level operator, and this turn has user."),
    ],
)
def test_a_hidden_usable_does_not_run_even_if_policy_is_on(model, chat, signature, reason):
    chat.set_policy(signature, "on")
    name = "-".join(signature.split(":")[1:])
    model.script(call(name))
    turn = chat.say("hello")
    assert name not in offered_names(model.requests[0])
    assert reasons(turn)[signature] == reason
    assert chat.statuses() == ["denied"]
    assert reason in observations(model.requests[1])[0]
    assert runs(chat) == []


def test_limited_usables_are_offered_where_they_belong(console):
    turn = console.chat("qq", "group").say("hello", mentioned=True, level="operator")
    assert {"picky:tool:groups_only", "picky:tool:qq_only", "probe:action:moderate"} <= set(turn["offered"])


def test_go_activate_runs_once_for_each_offer(model, chat):
    model.script(call("action-shy"), say("done"))
    assert "picky:action:shy" in chat.say("count, please")["offered"]
    assert "picky:action:shy" not in chat.say("count")["offered"]
    assert [name for name, _ in runs(chat)] == ["go_activate", "shy", "go_activate"]


def test_a_go_activate_that_raises_hides_only_its_usable(chat):
    turn = chat.say("crash please")
    assert reasons(turn)["picky:action:shy"] == "Its go_activate() failed: KeyError: 'mood'"
    assert WRITE in turn["offered"]


def test_off_holds_on_one_platform_only(console, model, chat):
    chat.set_policy(WRITE, "off")
    model.script(call("action-write", text="x"))
    turn = chat.say("hello")
    assert reasons(turn)[WRITE] == f"Policy is “off” on {chat.address['platform']}."
    assert (chat.statuses(), runs(chat)) == (["denied"], [])
    assert WRITE in console.chat("web").say("hello")["offered"]


def test_a_change_after_the_offer_stops_the_call(model, chat):
    def switch_off_then_call(body):
        model.responder = lambda body: say("ok")
        chat.set_policy(WRITE, "off")
        return call("action-write", text="x")

    model.responder = switch_off_then_call
    chat.say("hello")
    assert "action-write" in offered_names(model.requests[0])
    assert "action-write" not in offered_names(model.requests[1])
    assert (chat.statuses(), runs(chat)) == (["denied"], [])


def test_a_change_by_another_process_stops_an_action(console, model, chat):
    rule = f"RuleKey({WRITE!r}, {chat.address['platform']!r})"
    code = f"from components.calls.policy.store import *; set_rules([{rule}], 'off', 'tests')"
    console.shell(code)
    model.script(call("action-write", text="x"))
    chat.say("hello")
    assert "action-write" in offered_names(model.requests[0])
    assert (chat.statuses(), runs(chat)) == (["denied"], [])


def test_a_chatter_cannot_go_around_policy(console, model):
    chat = console.chat("sneaky")
    chat.post("first", wait=True)
    chat.set_policy(WRITE, "off", stream_id=chat.stream_id)
    model.script(call("action-write", text="x"))
    chat.say("second")
    assert offered_names(model.requests[1]) == {"action-mute"}
    assert (chat.statuses(), runs(chat)) == (["denied"], [])


def test_an_agents_private_usables_are_hidden_and_have_policies_of_their_own(model, chat):
    chat.set_policy("picky:action:clerk.shred", "off")
    model.script(call("action-shred"), call("agent-clerk"))
    turn = chat.say("hello")
    assert "action-shred" not in offered_names(model.requests[0])
    assert [(c["signature"], c["status"]) for c in chat.calls()] == [
        ("", "invalid"),
        ("picky:agent:clerk", "failed"),
        ("picky:action:clerk.shred", "denied"),
    ]
    assert "picky:action:clerk.shred" in reasons(turn)
    assert runs(chat) == []


def test_the_most_specific_rule_wins(console, chat):
    other = console.chat(chat.address["platform"])
    group = console.chat(chat.address["platform"], "group")
    chat.say("hello")
    chat.set_policy(WRITE, "on")
    chat.set_policy(WRITE, "off", chat_type="private")
    chat.set_policy(WRITE, "on", stream_id=chat.stream_id)
    offered = [WRITE in c.say("hello", mentioned=True)["offered"] for c in (chat, other, group)]
    assert offered == [True, False, True]


def test_a_condition_on_an_argument_tightens_policy(model, chat):
    chat.set_policy("probe:tool:add", "on")
    chat.set_policy("probe:tool:add", "ask", condition={"argument": "a", "operator": "gt", "value": "100"})
    chat.set_policy("probe:tool:add", "off", condition={"argument": "b", "operator": "lt", "value": "0"})
    model.script(call("tool-add", a=100, b=0), call("tool-add", a=101, b=-1), call("tool-add", a="101", b=0))
    chat.say("hello")
    assert [(c["status"], c["reason"]) for c in chat.calls()] == [
        ("succeeded", ""),
        ("denied", "Policy is “off” when b < 0."),
        ("pending", "Policy is “ask” when a > 100."),
    ]
    assert runs(chat) == [["add", {"a": 100, "b": 0}]]


@pytest.mark.parametrize("is_from_an_earlier_version", [False, True])
@pytest.mark.parametrize("shown", [[], ["tool0"], ["tool3", "tool70", "tool99"]])
def test_a_turn_tells_which_usables_its_requests_carried(shown, is_from_an_earlier_version):
    offer = Offer(eligible=[{"signature": f"tool{number}"} for number in range(100)], hidden=[])
    turn = Turn(offer=offer, shown=shown if is_from_an_earlier_version else mark_shown(offer, shown))
    assert [item["signature"] for item in read_offer(turn).offered] == shown_signatures(turn) == shown
