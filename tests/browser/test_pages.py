"""The main flow of Policies, Registry, Traces and Settings, and what all pages share."""

import re

import pytest
from playwright.async_api import expect

from tests.browser.support import Visitor
from tests.support.provider import call
from tests.support.server import write_plugin

pytestmark = pytest.mark.asyncio(loop_scope="module")

REFUND = "shop:action:refund"
STOCK = "shop:tool:stock"


def mode(admin, signature, platform):
    return admin.cell(signature, platform).locator("[aria-pressed=true]")


async def test_the_grid_saves_cells_columns_and_categories(admin):
    page = admin.page
    await admin.open("/policies/")
    await page.get_by_label("Search usables").fill("shop")
    await expect(page.locator(".category")).to_have_text(["shop"])
    await expect(page).to_have_url(re.compile(r"\?q=shop$"))
    await expect(page.get_by_role("row", name="courier")).to_contain_text("It works only on telegram.")

    await admin.click("ask", admin.cell(STOCK, "*"))
    await expect(admin.cell(STOCK, "qq")).to_contain_text("As on every platform")
    await admin.click("Set the whole column: qq")
    await admin.click("off", page.locator("dialog"))
    await expect(mode(admin, REFUND, "qq")).to_have_text("off")
    await admin.check_accessibility()

    await admin.click("Set the whole category: shop")
    await admin.click("on", page.locator("dialog"))
    await expect(page.locator("dialog")).to_contain_text(REFUND)
    await admin.check_accessibility()
    await expect(mode(admin, REFUND, "web")).to_have_text("ask")
    await admin.click("Yes, run without asking")
    await expect(mode(admin, REFUND, "qq")).to_have_text("on")

    await admin.click(f"Set the whole row: {REFUND}")
    await admin.click("Reset", page.locator("dialog"))
    await expect(admin.cell(REFUND, "qq")).to_contain_text("Default for high risk")


async def test_a_condition_built_in_the_form_stops_a_call(admin, server, provider):
    page, chat = admin.page, server.chat()
    await admin.open("/policies/rules/")
    await page.locator("[name=signature]").select_option(REFUND)
    await page.locator("[name=mode]").select_option("off")
    await page.locator("[name=argument]").select_option("amount")
    await page.get_by_label("Value").fill("lots")
    await admin.click("Add the rule")
    await expect(page.locator(".field-error")).to_contain_text("needs a number")
    await page.get_by_label("Value").fill("100")
    await admin.click("Add the rule")
    await expect(page.locator("#rules")).to_contain_text("when amount is over 100")
    await admin.check_accessibility()

    provider.script(call("action-refund", order="A-1", amount=101))
    chat.say("Refund")
    assert chat.statuses() == ["denied"]
    await admin.click("Remove")
    await admin.click("Save the change")
    await expect(page.get_by_text("No narrower rules yet")).to_be_visible()


async def test_a_senders_level_and_a_budget_hold(admin, server):
    page, chat = admin.page, server.chat("qq")
    await admin.open("/policies/senders/")
    await page.get_by_label("Platform", exact=True).fill("qq")
    await page.get_by_label("Sender id").fill("api:7")
    await admin.click("Save")
    await expect(page.locator("#levels")).to_contain_text("api:7")
    await admin.check_accessibility()
    assert chat.say("Hello", sender="7")["level"] == "operator"

    await admin.open(f"/policies/budgets/?q={chat.address['chat_id']}")
    await page.get_by_label("Tokens a day").fill("1")
    await admin.click("Save", page.get_by_role("cell", name="Save"))
    await expect(page.locator(".toast")).to_be_visible()
    await admin.check_accessibility()
    assert "has used its 1 tokens" in chat.say("Again")["error"]


async def test_a_broken_plugin_is_shown_fixed_and_switched_off(admin, server):
    await admin.open("/registry/")
    plugin = admin.page.locator("#plugin-late")
    write_plugin(server.plugins, "late", "import not_installed")
    await admin.click("Rescan folders")
    await expect(plugin.locator(".note")).to_contain_text("No module named 'not_installed'")
    await admin.check_accessibility()
    write_plugin(server.plugins, "late", "")
    await admin.click("Rescan folders")
    await expect(plugin.locator(".badge")).to_have_text("loaded")
    await plugin.get_by_role("switch").click()
    await expect(plugin.locator(".badge")).to_have_text("disabled")


async def test_result_fields_and_limits_of_a_component(admin, server, provider):
    page, chat = admin.page, server.chat()
    provider.script(call("tool-stock", product="tea"))
    chat.say("Any tea?")
    await admin.open("/registry/components/?q=stock")
    await admin.check_accessibility()
    await admin.follow(page.get_by_role("link", name=STOCK))
    await expect(page.locator("#preview")).to_contain_text("margin")
    await page.get_by_label("left").check()
    await expect(page.locator("#preview")).not_to_contain_text("margin")
    await admin.click("Save the fields")
    await expect(page.locator(".toast")).to_be_visible()
    await page.locator("[name=raised_risk]").select_option("medium")
    await admin.click("Save the limits")
    await expect(page.locator("#summary")).to_contain_text("medium risk")
    await admin.check_accessibility()

    provider.script(call("tool-stock", product="tea"))
    chat.say("And now?")
    assert '{"left":7}' in chat.calls()[-1]["observation"]


async def test_a_failing_tool_is_traced_and_its_rest_can_be_ended(admin, server, provider):
    page, chat = admin.page, server.chat("telegram")
    provider.script(call("tool-courier"), call("tool-courier"))
    chat.say("Where is my parcel?")
    await admin.open("/traces/")
    await page.get_by_label("Any platform").select_option("telegram")
    await expect(page.locator("tbody tr")).to_have_count(1)
    await admin.check_accessibility()
    await admin.follow(page.get_by_role("link", name="Where is my parcel?"))
    for step, shown in (
        ("Execute", "raise RuntimeError"),
        ("tool-courier", "[failed]"),
        ("Model request", "input_tokens"),
    ):
        span = page.locator("details", has=page.locator("summary", has_text=step)).first
        await span.locator("summary").click()
        await expect(span.locator(".span-body")).to_contain_text(shown)
    await admin.check_accessibility()

    await admin.open("/registry/components/shop:tool:courier")
    await admin.click("End the rest")
    await expect(page.locator("#summary .badge")).to_have_text("loaded")


async def test_a_provider_can_be_given_a_task_and_removed(admin, provider):
    page = admin.page
    await admin.open("/settings/providers/new/")
    await page.get_by_label("Name").fill("Local")
    await page.get_by_label("Base URL").fill(provider.base_url)
    await admin.follow(page.get_by_role("button", name="Save"))
    await admin.check_accessibility()
    await admin.open("/settings/tasks/embedding/")
    await page.locator("select").select_option(label="Local")
    await page.get_by_label("Model").fill("small-vectors")
    await admin.check_accessibility()
    await admin.follow(page.get_by_role("button", name="Save"))
    await expect(page.get_by_role("row", name="embedding")).to_contain_text("small-vectors")
    await admin.check_accessibility()

    await admin.open("/settings/")
    await admin.follow(page.get_by_role("link", name="Edit"))
    await admin.click("Remove")
    await admin.follow(page.locator("dialog .danger"))
    await expect(page.locator("main")).not_to_contain_text("Local")


async def test_dark_and_chinese_are_remembered(admin, provider):
    page = admin.page
    await admin.new_conversation()
    await admin.click("Switch between light and dark")
    await admin.follow(page.get_by_role("button", name="中文"))
    await expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    provider.script(call("action-erase_notes", containing="牛奶"))
    await admin.say("删除笔记")
    await expect(admin.card("erase_notes")).to_contain_text("高风险默认为“询问”。")
    await expect(admin.replies).to_have_count(1)
    await admin.check_accessibility()
    await admin.open("/policies/?q=notes")
    await admin.check_accessibility()


async def test_signing_out_ends_the_other_tabs_of_that_login(browser, server):
    visitor = await Visitor.of(browser, server)
    await visitor.sign_in()
    other = Visitor(await visitor.page.context.new_page(), server)
    await other.open("/approvals/")
    await visitor.page.get_by_title("Sign out").click()
    await expect(other.page.get_by_role("heading")).to_have_text("Sign in")
    await other.check_accessibility()
    await visitor.page.context.close()


async def test_times_are_in_the_readers_zone(browser, server, cookies):
    turn = server.chat().say("What time is it?")
    server.query("UPDATE components_turn SET started_at = '2026-01-02 20:04:05' WHERE id = ?", turn["id"])
    reader = await Visitor.of(browser, server, storage_state=cookies, timezone_id="Asia/Shanghai")
    await reader.open(f"/traces/{turn['id']}/")
    shown = reader.page.locator("time[data-clock]").first
    await expect(shown).to_have_text("2026-01-03 04:04:05")
    await expect(shown).to_have_attribute("title", "2026-01-03 04:04:05 GMT+8")
    await reader.page.context.close()


async def test_lists_fit_a_phone(admin, server):
    server.chat().say("Which way to the station, please? " * 3, sender="phone")
    await admin.page.set_viewport_size({"width": 375, "height": 700})
    for address in (
        "/people/",
        "/people/person/?platform=web&id=api:phone",
        "/traces/",
        "/registry/components/",
        "/policies/?column=qq&column=telegram",
    ):
        await admin.open(address)
        assert await admin.page.locator(".table").evaluate("(it) => it.scrollWidth <= it.clientWidth"), (
            address
        )
    await admin.open("/people/?q=phone")
    await expect(admin.page.locator("tbody").get_by_text("user", exact=True)).to_be_visible()
