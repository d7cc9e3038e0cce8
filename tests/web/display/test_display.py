import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.web.display.exact import as_python, visible
from components.web.display.links import LinkFinder
from components.web.display.markdown import parsed_to_html, to_html
from components.web.display.quick_markdown import quickly_rendered
from components.web.display.streams import with_plain_mentions
from components.web.display.waterfall import waterfall
from components.web.sockets import draft

ANSWER = "# Title\n\nSome **bold** text.\n\n```python\na = 1\n\nb = 2\n```\n\n- one\n- two\n\nThe end."


def shown_after_each(texts):
    streaming, settled, unsettled = draft.Draft(), "", ""
    for text in texts:
        change = streaming.advance(text, "")
        if "plain" in change:
            unsettled = unsettled.removesuffix("</p>\n") + change["plain"] + "</p>\n"
        else:
            settled, unsettled = ("" if change["restart"] else settled) + change["settled"], change["open"]
        yield settled + unsettled


def test_a_streamed_answer_looks_as_it_would_if_rendered_whole():
    answer = f"{ANSWER} It's done, 好的。See example.com or *this*!\n\nA title\n==\n\n1. One\n\n<div>\n# 好"
    texts = [answer[:end] for end in range(1, len(answer) + 1)]
    for text, shown in zip(texts, shown_after_each(texts), strict=True):
        assert without_layout(shown) == without_layout(to_html(text))


def test_a_table_stays_one_when_a_piece_ends_at_the_start_of_a_row():
    head = "| a | b |\n|---|---|\n"
    texts = [f"{head}|", f"{head}| 1 | 2 |\n| ", f"{head}| 1 | 2 |\n| 3 | 4 |"]
    for text, shown in zip(texts, shown_after_each(texts), strict=True):
        assert without_layout(shown) == without_layout(parsed_to_html(text))


def without_layout(html):
    return re.sub(r"\s*(</?(?:p|li|[ou]l|[bh]r|h\d|blockquote|t[a-z]+)\b[^>]*>)\s*", r"\1", html)


ORDINARY = [
    *("Words, 3.5 of them & more. ", "好的~", "**注意：**这是", "他说**“好”**，", " *slanted* ", "`a * b` "),
    *("[a link](https://example.com/a_b)", "1 < 2 ", "\nA new line ", "\n\n## ", "\n\n> ", "\n\n---\n\n"),
    *("\n- An item ", "\n1. A step ", "\n\n| a | **好** |\n|:-|-:|\n| c | d |\n\n"),
]
WITH_OUR_RULES = [
    *(
        "<b>tag</b>",
        "\n<div>\n",
        "![a](https://example.com/a.png)",
        "[b](javascript:go())",
        "见example.com查看",
    ),
    *(
        "*注意：*这是",
        "~~旧的。~~新的",
        "\n```python\nif a: pass\n```\n",
        "\n\n    code\n\n",
        "\\**好",
        "\ufdd0",
    ),
    *("[c](https://例子.中国/)", "\n\n" + "> " * 200, "\na | b\n-|-\n\n", "me@example.com "),
]


@given(st.lists(st.sampled_from(ORDINARY + WITH_OUR_RULES), max_size=5).map("".join))
def test_an_answer_looks_the_same_from_either_parser(text):
    assert without_layout(to_html(text)) == without_layout(parsed_to_html(text))


def test_ordinary_markdown_takes_the_quick_way():
    assert quickly_rendered("".join(ORDINARY), LinkFinder().pretest)


def test_a_draft_that_starts_over_replaces_the_old_one():
    assert list(shown_after_each([ANSWER, "New"]))[-1] == to_html("New")


def test_a_long_answer_is_not_rendered_again_and_again(monkeypatch):
    rendered, render = [], draft.to_html
    monkeypatch.setattr(draft, "to_html", lambda text: rendered.append(len(text)) or render(text))
    for answer in ("A paragraph of words.\n\n" * 2000, "```\n" + "one_long_block()\n" * 3000):
        rendered.clear()
        streaming = draft.Draft()
        for end in range(50, len(answer), 50):
            streaming.advance(answer[:end], "")
        assert sum(rendered) < 15 * len(answer)


@given(st.text())
def test_exact_text_loses_no_character(text):
    for shown in (visible(text), as_python(text)):
        restored = re.sub(
            r'<mark class="unseen">U\+(\w+)</mark>', lambda found: chr(int(found[1], 16)), shown
        )
        assert html.unescape(re.sub("</?span[^>]*>", "", restored)) == text


def test_a_long_approval_does_not_squash_the_other_spans():
    times = [("model", 1, 2), ("approval", 2, 36_000), ("call", 36_000, 36_001)]
    spans = [{"id": i, "parent": None, "kind": k, "start": a, "end": b} for i, (k, a, b) in enumerate(times)]
    model, approval, call = waterfall(spans)
    assert float(model.width) == float(call.width) > float(approval.width) > 10
    assert approval.seconds == 35_998


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("@<小狐:10001> 你好", "@小狐 你好"),
        ("@<a:b <3:U1> and @<:42>", "@a:b <3 and @42"),
        ("if a@<b then c: d>", "if a@<b then c: d>"),
    ],
)
def test_a_mention_is_shown_as_people_write_it(stored, shown):
    assert with_plain_mentions(stored) == shown
