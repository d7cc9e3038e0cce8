from tests.llm.helpers import delta
from tests.support.probe import last_user_text
from tests.support.provider import call, calls, http_error, raw, say
from tests.support.server import eventually


def test_the_model_gets_the_persona_and_the_history(model, chat):
    model.script(say("Hi."))
    chat.say("Hello.")
    chat.say("Again.")
    system, first, answer, second = model.requests[1]["messages"]
    assert system["content"].startswith("You are MoFox")
    assert (first["content"][-6:], answer["content"], second["content"][-6:]) == ("Hello.", "Hi.", "Again.")


def test_text_that_an_action_has_sent_is_not_sent_again(model, chat):
    model.script(call("action-echo_send", text="Hello world"), say("Hello  world\n", chunks=3))
    assert chat.say("Send it.")["replies"] == ["Hello world"]
    model.script(calls(("action-send_text", {"content": "Hello world"}), text="Hello world"), say("Sent."))
    assert chat.say("Again.")["replies"] == ["Hello world", "Sent."]


def test_the_model_may_stay_silent(model, chat):
    model.script(calls(("action-pass_and_wait", {}), text="Nothing to add."))
    turn = chat.say("Bye.")
    assert (turn["replies"], turn["model_said"], len(model.requests)) == ([], "Nothing to add.", 1)


def test_the_prompt_speaks_of_silence_only_while_that_action_is_offered(console, model):
    chat = console.chat(chat_type="group")
    chat.say("Hello.", mentioned=True)
    chat.set_policy("default_chatter:action:pass_and_wait", "off", stream_id=chat.stream_id)
    chat.say("Again.", mentioned=True)
    offered, off = (request["messages"][0]["content"] for request in model.requests)
    assert "has already sent. If nothing needs saying, call action-pass_and_wait." in offered
    assert off.endswith("has already sent.")


def test_the_model_may_wait_once(model, chat):
    model.responder = lambda body: calls(("action-pass_and_wait", {"seconds": 0.05}), text="Soon.")
    chat.say("Wait.")
    eventually(lambda: len(chat.calls()) == 2)
    assert "[no new message]" in last_user_text(model.requests[1])
    assert eventually(lambda: chat.turn(chat.calls()[1]["turn_id"])["result"]) == "Stop(0)"


def test_a_message_during_a_wait_is_answered_at_once(model, chat):
    model.script(call("action-pass_and_wait", seconds=3000))
    chat.say("Wait.")
    assert chat.say("Now.")["replies"] == ["ok"]


def test_a_mention_ends_a_stop(console, model):
    chat = console.chat(chat_type="group")
    model.script(call("action-stop_conversation", minutes=60))
    chat.say("Go away.", mentioned=True)
    chat.post("Is it gone?")
    assert chat.say("Come back.", mentioned=True)["replies"] == ["ok"]
    assert len(model.requests) == 2


def test_in_a_group_a_cheap_request_decides(console, model):
    chat = console.chat(chat_type="group")
    model.script(say("No."), say("Yes"), say("Here I am."))
    assert chat.say("Lunch, anyone?")["replies"] == []
    assert chat.say("What is 2 + 2?")["replies"] == ["Here I am."]
    assert chat.say("Bot!", mentioned=True)["replies"] == ["ok"]
    assert ["tools" in request for request in model.requests] == [False, False, True, True]


def test_a_provider_that_fails_is_named_and_the_message_is_answered_later(model, chat):
    model.script(http_error(401, {"error": {"message": "bad key"}}))
    turn = chat.say("Hello.")
    assert turn["status"] == "failed"
    assert "key" in turn["error"]
    assert [span["details"]["status"] for span in turn["spans"] if span["kind"] == "model"] == [401]
    assert eventually(chat.texts) == ["ok"]


def test_a_reply_that_breaks_off_is_asked_for_again_and_no_action_runs_twice(model, chat):
    model.script(call("action-echo_send", text="Hi"), raw(delta(content="Half an ans")), say("Whole."))
    turn = chat.say("Send it.")
    assert (turn["status"], turn["replies"], chat.statuses()) == (
        "succeeded",
        ["Hi", "Whole."],
        ["succeeded"],
    )
