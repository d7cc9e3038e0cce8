"""The audit log shows every kind of entry, and never a secret."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from components.web.pages.settings.audit_lines import ACTIONS
from tests.web.support import Login

ROWS_ON_A_PAGE = 30
SHAPES = [None, "text", "", 0, False, 1.5, [], ["a"], [{"a": None}], {"": 1}, {"a": {"<b>": "\u202e"}}]


@pytest.fixture(scope="module")
def admin_login(shared_server):
    return Login(shared_server)


def log(console, actor, action, subject, before, after):
    console.query(
        "INSERT INTO components_auditentry"
        " (actor, action, subject, before, after, stream_id, sender, created_at)"
        " VALUES (?, ?, ?, ?, ?, '', '', '2026-01-02 03:04:05')",
        *(actor, action, subject, json.dumps(before), json.dumps(after)),
    )


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "en",
            "Separate approver|Separate approver|No|Yes|Level|user|operator|Mode|on|ask"
            "|Platform|Every platform|Condition|when amount is over 100|How talkative|Reserved|Talkative"
            "|1. Output tokens|5|6|Repeat|Once|Every day|a:action:b · gone|mode|on|paused|true",
        ),
        (
            "zh-hans",
            "审批人回避|审批人回避|否|是|级别|用户|操作员|模式|开启|询问|平台|所有平台"
            "|条件|当 amount 大于 100|健谈程度|话少|话多|1. 输出 token 上限|5|6"
            "|重复|仅一次|每天|a:action:b · gone|mode|on|paused|true",
        ),
    ],
)
def test_names_and_values_are_in_words_but_a_calls_arguments_are_not(
    console, admin_login, language, expected
):
    actor = f"words-{language}"
    rule = {
        "platform": "*",
        "condition": {"argument": "amount", "operator": "gt", "value": "100", "unless": False},
    }
    arguments = {"mode": "on", "paused": True}
    for entry in reversed(
        [
            ("options", "separate_approver", {"separate_approver": False}, {"separate_approver": True}),
            ("level", "", 2, 3),
            # PostgreSQL gives shorter keys first.
            ("policy", "", {"mode": "on"} | rule, {"mode": "ask"} | rule),
            ("manner", "", {"talkativeness": "rarely"}, {"talkativeness": "often"}),
            ("task", "", [{"max_tokens": 5}], [{"max_tokens": 6}]),
            ("schedule", "", {"repeat": ""}, {"repeat": "every day"}),
            ("granted", "a:action:b in gone", None, None),
            ("approved", "", arguments, arguments),
        ]
    ):
        log(console, actor, *entry)
    page = admin_login.get(f"/settings/audit/?actor={actor}", headers={"Accept-Language": language}).text
    cells = LexborHTMLParser(page).css(".entry :is(.clipped, tbody th, tbody td)")
    assert "|".join(filter(None, (cell.text(strip=True) for cell in cells))) == expected


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_every_kind_of_entry_is_shown_whatever_its_values(console, admin_login, language):
    actor = f"shapes-{language}"
    for number, action in enumerate([*ACTIONS, "from a later version"]):
        before, after = (SHAPES[n % len(SHAPES)] for n in (number, number // 3))
        log(console, actor, action, "<i> x" * (number % 2), before, after)
    shown, address = "", f"/settings/audit/?actor={actor}"
    for page in range(1, len(ACTIONS) // ROWS_ON_A_PAGE + 2):
        answer = admin_login.get(f"{address}&page={page}", headers={"Accept-Language": language})
        shown += answer.raise_for_status().text
    assert shown.count('class="entry"') == len(ACTIONS) + 1
    assert "<i> x" not in shown
    assert "\u202e" not in shown


def test_it_shows_that_a_providers_key_was_replaced_but_not_the_key(console, admin_login):
    def save(path, key):
        form = {"name": "audited", "base_url": console.provider.base_url, "api_key": key}
        assert admin_login.post(f"/settings/providers/{path}/save/", **form).status_code < 400
        return admin_login.get("/settings/audit/?action=provider&q=audited").raise_for_status().text

    assert "API key" not in save("new", "sk-first-0123456789")
    ((provider_id,),) = console.query("SELECT id FROM components_provider WHERE name = 'audited'")
    assert "API key" not in save(provider_id, "")
    shown = save(provider_id, "sk-second-0123456789")
    admin_login.post(f"/settings/providers/{provider_id}/remove/", confirmed="yes")
    assert shown.count("API key") == 1
    assert "0123456789" not in shown
