"""Framing, markup and failures inside a reply."""

import itertools
import random
import threading

import pytest

from components.llm.decoding import ReplyDecoder
from components.llm.sse import EventSplitter
from components.sdk.llm import LLMAPIError, LLMContentFilterError
from tests.llm.helpers import DONE, answered, delta, event, fragment, user, whole
from tests.support.provider import held, raw, say

CALL = delta(tool_calls=[fragment("add", '{"a":"中"}', index=0)])
AWKWARD = b"".join(
    [
        b"\xef\xbb\xbf" + delta(content="<think>想</think>\n\n你\u2028好").replace(b"\n\n", b"\r\n\r\n"),
        b": ping\n\nevent: ping\ndata: pong\n\nid: 1\rretry: 5\r\r",
        event({"choices": [{"index": 0}]}),
        event({"choices": [{"delta": None}], "usage": None, "error": None}),
        b'data:{"choices":\r\ndata: [{"delta":{"content":" 1 < 2 \xf0\x9f\x99\x82"}}]}\r\r',
        b"\xef\xbb\xbf" + CALL,
        delta("stop"),
        event({"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 4}}),
        DONE,
    ]
)
AWKWARD_WHOLE = b"\xef\xbb\xbf\n " + whole(
    content="<think>想</think>你好", tool_calls=[fragment("add", "{}")]
)


def summary(reply):
    return reply.text, reply.reasoning, [(call.name, call.args) for call in reply.calls], reply.stop_reason


def split_at_random(data, chance):
    cuts = sorted(chance.sample(range(1, len(data)), chance.randint(1, len(data) - 1)))
    return [data[start:end] for start, end in itertools.pairwise([0, *cuts, len(data)])]


def decoded(pieces):
    decoder, shown = ReplyDecoder("url"), []
    for piece in pieces:
        decoder.feed(piece)
        shown.append(decoder.news())
    reply = decoder.finish()
    draft = "".join(news.text_delta or "" for news in [*shown, decoder.news()] if news)
    assert draft[decoder.markup.thought_aloud :] == reply.text
    return summary(reply)


async def test_all_that_the_sse_standard_allows_is_read(chat):
    reply = await chat.receive(*split_at_random(AWKWARD, random.Random(1)))
    assert summary(reply) == ("你\u2028好 1 < 2 🙂", "想", [("add", {"a": "中"})], "stop")
    assert (reply.input_tokens, reply.output_tokens) == (5, 4)
    assert chat.shown == reply.text


@pytest.mark.parametrize("data", [AWKWARD, AWKWARD_WHOLE], ids=["streamed", "whole"])
def test_any_split_of_the_bytes_gives_the_same_reply(data):
    """Without a socket, which would join the pieces again."""
    expected, chance = decoded([data]), random.Random(2026)
    for cut in range(1, len(data)):
        assert decoded([data[:cut], data[cut:]]) == expected
    for _ in range(200):
        assert decoded(split_at_random(data, chance)) == expected


def test_events_are_the_same_whether_read_at_once_or_byte_by_byte():
    chance = random.Random(3)
    lines = [*[b"data: one\n\n"] * 6, b"data: two\n", b"data: \n\n", b"data:3\n\n", b"\n", b"\r\n"]
    lines += [b"event: error\n", b": ping\n", b'{"error": 1}\n', b"data: cut"]

    def events_in(pieces):
        splitter = EventSplitter()
        return [*(one for piece in pieces for one in splitter.feed(piece)), *splitter.close()]

    for _ in range(500):
        data = b"".join(chance.choices(lines, k=6))
        singly = events_in(data[at : at + 1] for at in range(len(data)))
        cut = chance.randrange(1, len(data))
        assert events_in([data]) == events_in([data[:cut], data[cut:]]) == singly, data


def test_thinking_that_the_prompt_opened_is_no_part_of_the_answer():
    pieces = [delta(content=piece) for piece in ("They greet", " me.</th", "ink>\n\nHello")]
    assert decoded([*pieces, delta("stop")]) == decoded([whole(content="<think>They greet me.</think>Hello")])


def test_any_split_of_the_text_gives_the_same_reply():
    chance = random.Random(2026)
    bits = ["<think>", "</think>", "<tool_use>", "</tool_use>", "<th", "<", ">", "`", " ", "\n", "a", "好"]
    bits += ["```", "[THINK]", "[/THINK]", "[TOOL_CALLS]", "[", "<function=", "</function>"]
    for _ in range(1000):
        text = "".join(chance.choices(bits, k=chance.randint(2, 10)))
        pieces = [delta(content=piece) for piece in split_at_random(text, chance)]
        assert decoded([*pieces, delta("stop")]) == decoded([whole(content=text)]), text


@pytest.mark.parametrize(
    ("written", "text", "reasoning"),
    [
        ("<think>hmm</think>Hello", "Hello", "hmm"),
        ("\n<thinking>hmm</thinking>\n\nHello", "Hello", "hmm"),
        ("<think>never closed", "", "never closed"),
        ('Hi<tool_use>{"name":"add"}</tool_use>', "Hi", ""),
        ('<tool_call>{"name":', "", ""),
        ("Hi<｜tool▁calls▁begin｜>add<｜tool▁calls▁end｜>!", "Hi!", ""),
        ("Hi<|tool_calls_section_begin|><|tool_call_begin|>add<|tool_calls_section_end|>", "Hi", ""),
        ('Hi[TOOL_CALLS]add[ARGS]{"a":[1]}', "Hi", ""),
        ("[THINK]hmm[/THINK][1] <function=add>{}</function></function>", "[1] </function>", "hmm"),
        (
            "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Hi",
            "Hi",
            "hm",
        ),
        ("```\nsplit('<think>')\n```\nSo.", "```\nsplit('<think>')\n```\nSo.", ""),
        ("Use `<think>` and <b>, as 1 <t", "Use `<think>` and <b>, as 1 <t", ""),
    ],
)
async def test_markup_is_kept_from_the_user(either, written, text, reasoning):
    either.provider.script(say(written, chunks=7))
    reply = await either.ask()
    assert (reply.text, reply.reasoning, reply.calls) == (text, reasoning, [])
    assert either.shown == (text if either.stream else "")


async def test_a_call_written_as_text_is_traced_and_not_replayed(either, spans):
    either.provider.script(say('Hi<tool_use>{"name":"add"}</tool_use>'))
    await either.ask(user("hi"), answered(await either.ask())[0], user("and?"))
    assert either.sent[1] == {"role": "assistant", "content": "Hi"}
    assert spans[0]["details"]["calls_written_as_text"] == '{"name":"add"}'


@pytest.mark.parametrize("pieces", [[whole(content="Hi")], [delta(content="Hi"), DONE.strip()]])
async def test_a_server_that_ignores_the_stream_flag_is_understood(either, pieces):
    assert (await either.receive(*pieces)).text == "Hi"


async def test_half_a_character_does_not_fail_the_reply(chat):
    reply = await chat.receive(b'data: {"choices":[{"delta":{"content":"a\\ud83d\xe4"}}]}\n\n', DONE)
    assert reply.text == "a\ufffd\ufffd"


@pytest.mark.parametrize(
    "pieces",
    [
        [CALL, event({"error": {"message": "no credit"}}), DONE],
        [CALL, delta("stop"), b"event: error\ndata: no credit\n\n"],
        [CALL, event({"choices": [{"finish_reason": "error", "error": {"message": "no credit"}}]}), DONE],
        [b'{"error": "no credit"}'],
        [b'{"choices": null, "base_resp": {"status_msg": "no credit"}}'],
        [CALL, b'{"error": {"message": "no credit"}}\n', DONE],
    ],
)
async def test_an_error_in_the_reply_fails_all_of_it(either, spans, pieces):
    with pytest.raises(LLMAPIError, match="Acme: The account has no credit left"):
        await either.receive(*pieces)
    [span] = spans
    assert "no credit" in span["details"]["excerpt"]
    assert span["output"]["calls"] == []


@pytest.mark.parametrize("reply", [raw(CALL), raw(CALL, cut=True), raw(CALL, CALL[:30]), raw()])
async def test_a_reply_without_an_end_fails(either, reply):
    either.provider.responder = lambda body: reply
    with pytest.raises(LLMAPIError, match="closed before the reply was complete"):
        await either.ask()


@pytest.mark.parametrize("cut", [False, True])
async def test_a_finish_reason_is_a_clean_end(chat, cut):
    chat.provider.script(
        held(raw(delta("stop", content="Hi"), b": bye\n", cut=cut), chat.heard, after_chunks=1)
    )
    assert (await chat.ask()).text == "Hi"


async def test_a_server_that_stays_open_after_done_is_not_waited_for(chat):
    chat.provider.script(held(raw(delta(content="Hi") + DONE, b"never"), threading.Event(), after_chunks=1))
    assert (await chat.ask()).text == "Hi"


@pytest.mark.parametrize("body", [b"<!doctype html><p>Welcome</p>", b'{"hello": 1}', b"data: oops\n\n"])
async def test_an_answer_from_something_else_points_at_the_base_url(either, body):
    with pytest.raises(LLMAPIError, match="not in the OpenAI format"):
        await either.receive(body)


async def test_a_filtered_reply_says_so(either):
    with pytest.raises(LLMContentFilterError):
        await either.receive_calls(finish="content_filter")


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("length", "length"),
        ("MAX_TOKENS", "length"),
        ("content_filter", "content_filter"),
        ("sensitive", "content_filter"),
        ("content_filter: PROHIBITED_CONTENT", "content_filter"),
    ],
)
async def test_a_reply_cut_short_keeps_its_reason(chat, said, kept):
    reply = await chat.receive(delta(said, content="Once upon"), delta("stop"), DONE)
    assert (reply.text, reply.stop_reason) == ("Once upon", kept)


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted"])
async def test_a_reply_that_the_server_broke_off_is_tried_again(chat, spans, reason):
    chat.stream = False
    assert (await chat.receive(whole(reason, content="Once upon"))).text == "ok"
    assert reason in spans[0]["details"]["excerpt"]
