"""The tour from end to end. Other tests look at one feature at a time; this one has them all at once."""

import json
import re

from playwright.async_api import expect

from components.web.pages.people.erasing import ERASURES
from components.web.pages.settings.audit_lines import ACTIONS
from components.web.pages.settings.audit_words import AS_WRITTEN, Wording
from tests.browser.support import Visitor
from tests.browser.tour.events import Admin, use
from tests.browser.tour.installation import set_up
from tests.browser.tour.visits import Visits, pages_of_each_kind
from tests.web.every_page import every_page, fill, take_real_turns


async def take_the_tour(browser, installation, roles, languages):
    server = installation.server
    visitor = await Visitor.of(browser, server)
    await visitor.sign_in()
    await set_up(visitor, installation)
    # An open page would be drawn again at each change.
    await visitor.page.goto("about:blank")

    with server.finishing():
        take_real_turns(server)
    fill(server, turns=10, team=1)
    use(admin := Admin(installation))

    await _see_the_trouble(visitor)
    await visitor.page.context.close()
    assert not visitor.problems

    visits, pages = Visits(server), every_page(server, admin)
    filtered = {address for route, address in pages.items() if "?" in route}
    visits.fetch({*pages.values(), *admin.passing_pages} - filtered, roles, languages)
    visits.fetch(filtered | pages_of_each_kind(server), ["admin"], ["zh-hans"])
    _check(server, visits)


async def _see_the_trouble(visitor):
    await visitor.open("/overview/")
    for trouble in (
        "The model scripted of 主力 does not answer.",
        "The model spare of 备用 does not answer.",
        "The platform QQ is not connected.",
        "shop:chatter:clumsy failed",
        "Replies that were not delivered: 1.",
    ):
        await expect(visitor.page.locator("#attention")).to_contain_text(trouble)


def _keys_without_words(server):
    """A key with a colon is a usable's signature, and an erasure has a page of its own."""
    found = set()
    for action, *stored in server.query("SELECT action, before, after FROM components_auditentry"):
        values = [json.loads(one) if isinstance(one, str) and one[:1] == "{" else one for one in stored]
        keys = {key for value in values if isinstance(value, dict) for key in value if ":" not in key}
        if action not in (*AS_WRITTEN, *ERASURES):
            found |= {(action, key) for key in keys if Wording(action, {}, {}).name(key) == key}
    return found


def _check(server, visits):
    """Everything is told at once, since a tour is slow to repeat."""
    logged = {action for (action,) in server.query("SELECT action FROM components_auditentry")}
    faults = [
        f"No audit entry {action!r}: cause one in a step of tests/browser/tour/events.py."
        for action in ACTIONS.keys() - logged
    ]
    faults += [
        f"The audit entry {action!r} has no label: add it to ACTIONS in web/pages/settings/audit_lines.py."
        for action in logged - ACTIONS.keys()
    ]
    faults += [
        f"The audit entry {action!r} shows the key {key!r}: name it in web/pages/settings/audit_words.py."
        for action, key in _keys_without_words(server)
    ]
    faults += [f"{fault} ({place})" for fault, place in visits.faults.items()]
    faults += dict.fromkeys(re.findall(r" ERROR .*", server.output))
    advice = "docs/languages.md says how to translate a text, or to mark it as data."
    assert not faults, "\n".join([*faults, advice])
