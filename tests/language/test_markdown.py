"""Marks and links beside Chinese, on pages. The platforms' are in plugins/adapters/test_formatting.py."""

import re

import pytest

from components.sdk.platforms.formatted import Style
from components.sdk.platforms.markdown import from_markdown
from components.web.display.markdown import to_html


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("**注意：**这是", "<strong>注意：</strong>这是"),
        ("他说**“好”**，又说**（行）**了", "他说<strong>“好”</strong>，又说<strong>（行）</strong>了"),
        ("**Note:**这是", "<strong>Note:</strong>这是"),
        ("*注意：*这是~~旧的。~~新的", "<em>注意：</em>这是<s>旧的。</s>新的"),
        ("`**注意：**这是`", "<code>**注意：**这是</code>"),
        *((same, same) for same in ("5*（3+2）*4", "好的~~！再见~~", "甲 ** 乙 ** 丙", "**Note:**this")),
    ],
)
def test_marks_need_no_space(source, html):
    assert to_html(source) == f"<p>{html}</p>\n"


def test_a_platform_gets_the_same_bold():
    assert from_markdown("**注意：**这是").styles == [Style("bold", 0, 3)]


@pytest.mark.parametrize(
    ("source", "links"),
    [
        ("见 https://example.com/a。然后", ["https://example.com/a"]),
        (
            "（https://example.com/a?b=1），或https://example.org！",
            ["https://example.com/a?b=1", "https://example.org"],
        ),
        ("请访问https://example.com查看", ["https://example.com"]),
        ("请访问example.com查看", ["example.com"]),
        ("请访问www.example.com/a，或写信给me@example.com。", ["www.example.com/a", "me@example.com"]),
        ("见https://example.com/wiki/中文。", ["https://example.com/wiki/中文"]),
        ("来源：faq.md，或 https://example.md", ["https://example.md"]),
        ("见https://例子.中国/。", ["https://例子.中国/"]),
    ],
)
def test_a_link_ends_where_the_sentence_goes_on(source, links):
    html = to_html(source)
    assert re.findall(r"<a [^>]+>(.*?)</a>", html) == links
    assert re.sub(r"<[^>]+>", "", html).strip() == source
