import asyncio
import base64
import re
import threading

import pytest
from playwright.async_api import expect

from tests.conversation.groups.support import chat_with, picture
from tests.support.provider import call, held, http_error, say
from tests.web.support import Login

pytestmark = pytest.mark.asyncio(loop_scope="module")

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


async def test_a_reload_in_mid_answer_loses_and_repeats_nothing(admin, provider):
    rest = threading.Event()
    provider.script(
        call("tool-stock", product="tea"), held(say("**One** 1\n\nTwo of two.", 2, "Let me count."), rest, 1)
    )
    await admin.new_conversation()
    await admin.say("Count")
    draft = admin.page.locator("#draft .prose")
    await expect(draft).to_have_text("One 1")

    await admin.page.reload()
    await expect(draft).to_have_text("One 1")
    await expect(admin.card("stock")).to_contain_text("succeeded")
    await expect(admin.page.locator("#trace")).to_contain_text("running")
    rest.set()

    await expect(admin.replies).to_have_text(["One 1 Two of two."])
    await expect(draft).to_be_hidden()
    await expect(admin.page.locator(".bubble")).to_have_text(["Count"])
    await expect(admin.page.locator("#timeline").get_by_text("Let me count.")).to_be_hidden()
    await admin.page.locator("#timeline").get_by_text("Reasoning").click()
    await expect(admin.page.locator("#timeline").get_by_text("Let me count.")).to_be_visible()


async def test_a_turn_updates_the_list_and_the_offer_without_fetching_the_page(admin, provider):
    """The benchmark's watcher fetches nothing either."""
    page, fetched = admin.page, []
    provider.script(say("One."), say("Two."), say("Three."))
    listed = page.locator("#conversations > a > span", has_text="Twin")
    for titles in (["Twin <b>"], ["Twin <b> (2)", "Twin <b>"]):
        await admin.new_conversation()
        await expect(page.locator("#offer")).to_contain_text("preview of the next turn")
        await expect(page.locator("#manage")).to_be_hidden()
        page.on("request", note := lambda request: fetched.append((request.method, request.resource_type)))
        await admin.say("Twin <b>")
        await expect(page.locator("#offer")).to_contain_text(
            re.compile("in the latest turn.*stock", re.DOTALL)
        )
        await expect(listed).to_have_text(titles)
        await expect(page.locator("#manage")).to_be_visible()
        page.remove_listener("request", note)
    assert ("GET", "fetch") not in fetched

    await admin.follow(listed.nth(1))
    await admin.say("Again")
    await expect(listed).to_have_text(["Twin <b>", "Twin <b> (2)"])


async def test_stop_ends_the_turn_and_keeps_what_was_said(admin, provider):
    provider.script(held(say("Half done", 2), threading.Event(), 1))
    await admin.new_conversation()
    await admin.say("Go on")
    await expect(admin.page.locator("#draft")).to_contain_text("Half")
    await admin.click("Stop")
    await expect(admin.page.locator(".notice")).to_contain_text("The turn was stopped.")
    await expect(admin.replies).to_have_text(["Half"])
    await expect(admin.page.get_by_role("button", name="Regenerate")).to_be_visible()
    await expect(admin.page.locator("#stop")).to_be_hidden()


async def test_a_failed_turn_names_its_cause_and_can_be_tried_again(admin, provider):
    provider.script(*[http_error(401, "no")] * 3, say("Back again."))
    await admin.new_conversation()
    await admin.say("Anyone there?")
    await expect(admin.page.locator(".notice.bad")).to_have_count(3)
    await expect(admin.page.locator(".notice.bad").last).to_contain_text("401")
    await admin.check_accessibility()
    await admin.click("Try again")
    await expect(admin.replies).to_have_text(["Back again."])
    await expect(admin.page.get_by_role("button", name="Try again")).to_be_hidden()


async def test_a_group_turn_that_sends_nothing_says_so(admin, provider):
    provider.script(say("No, only the weather."))
    await admin.new_conversation()
    await admin.act_as(chat_type="group")
    await admin.page.get_by_label("Mention the bot").uncheck()
    await admin.say("Nice weather")
    await expect(admin.page.locator("#lull")).to_be_visible()
    await expect(admin.page.locator(".notice")).to_contain_text("Why it kept quiet: only the weather")
    await expect(admin.page.locator("#lull")).to_be_hidden()


async def test_a_pasted_log_shows_a_split_reply_a_sticker_and_the_totals(admin, provider, server):
    platform = chat_with(Login(server), splits_replies=True).address["platform"]
    await admin.open("/stickers/")
    upload = {"name": "IMG_1.png", "mimeType": "image/png", "buffer": picture("PNG")}
    await admin.page.locator("#upload input[type=file]").set_input_files(upload)
    await admin.page.get_by_label("What it means").fill("delighted")
    await admin.page.keyboard.press("Enter")
    await expect(admin.page.get_by_alt_text("delighted")).to_be_visible()
    await admin.check_accessibility()

    provider.script(say("yes"), call("action-send_sticker", words="delighted"), say("Me! Where to?"))
    await admin.new_conversation(f"platform={platform}&chat_type=group")
    await admin.click("Feed a chat log")
    await admin.page.get_by_label("Chat log", exact=True).fill("Ann: Who wants lunch?")
    await admin.follow(admin.page.get_by_role("button", name="Feed it"))
    await expect(admin.page.locator(".piece")).to_have_text(["Me!", "Where to?"])
    await expect(admin.page.locator("#timeline img.emoji")).to_be_visible()
    await expect(admin.page.locator("#timeline")).to_contain_text("Replies: 1. Model requests: 3.")
    await admin.check_accessibility()


async def test_markup_stays_text_and_fetches_nothing(admin, provider, server):
    markup = f"<img src=x onerror=alert(1)> ![a]({server.url}/a.png) [b](javascript:alert(1))"
    provider.script(say(f"{markup}\n\n```python\nif x: pass\n```"))
    await admin.new_conversation()
    await admin.say("<b>bold</b>")
    await expect(admin.replies).to_contain_text(["<img src=x"])
    await expect(admin.page.locator(".bubble")).to_have_text("<b>bold</b>")
    await expect(admin.page.locator("#timeline :is(img, b, [href^=javascript])")).to_have_count(0)
    await expect(admin.page.locator(".code-keyword").first).to_have_text("if")


async def test_enter_does_not_send_while_an_ime_composes(admin):
    await admin.new_conversation()
    field = admin.page.locator("#composer textarea")
    await field.fill("ni")
    await field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await field.press("Shift+Enter")
    await expect(field).to_have_value("ni\n")
    await admin.say("你好")
    await expect(admin.page.locator(".bubble")).to_have_text(["你好"])
    await expect(admin.replies).to_have_count(1)


async def test_a_refused_message_is_given_back(admin):
    await admin.new_conversation()
    await admin.say("x" * 100_001)
    await expect(admin.page.locator("#composer .form-error")).to_contain_text("the limit is 100000")
    assert len(await admin.page.locator("#composer textarea").input_value()) == 100_001


async def test_images_are_shown_and_other_files_are_downloads(admin, server):
    await admin.new_conversation()
    files = {"dot.png": PIXEL, "page.html": b"<h1>Hi</h1>"}
    await admin.page.locator("#files").set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in files.items()]
    )
    await admin.say("Two files")
    await expect(admin.page.get_by_alt_text("dot.png")).to_have_js_property("naturalWidth", 1)
    address = await admin.page.get_by_role("link", name="page.html").get_attribute("href")
    headers = (await admin.page.request.get(server.url + address)).headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"].startswith("attachment")
    await expect(admin.replies).to_have_count(1)


async def test_an_agents_calls_nest_under_its_card(admin, provider):
    provider.script(
        call("agent-echo_polish", text="a  b"), call("tool-trim", text="a  b"), say("a b"), say("Polished.")
    )
    await admin.new_conversation()
    await admin.say("Polish")
    await expect(admin.replies).to_have_text(["Polished."])
    nested = admin.card("echo_polish").locator(".call")
    await expect(nested).to_contain_text("trim")
    await admin.page.reload()
    await expect(nested).to_contain_text("trim")


async def test_rejecting_in_place_tells_the_model_why(admin, provider):
    provider.script(call("action-refund", order="A-1", amount=5), say("Waiting."), say("Sorry."))
    await admin.new_conversation()
    await admin.say("Refund me")
    await expect(admin.replies).to_have_count(1)
    await admin.click("Reject")
    await admin.page.keyboard.type("Too late")
    await admin.page.keyboard.press("Enter")
    await expect(admin.card("refund").locator(".badge")).to_have_text("rejected")
    await expect(admin.replies.last).to_have_text("Sorry.")
    assert "Too late" in str(provider.requests[-1]["messages"][-1])


async def test_acting_as_another_level_platform_and_chatter(admin):
    await admin.new_conversation()
    page = admin.page
    await page.locator("[name=level]").select_option("guest")
    await expect(page.locator(".withheld li", has_text="stock")).to_contain_text("this turn has guest")

    await page.locator("select[name=platform]").select_option("")
    await page.keyboard.type("discord")
    async with page.expect_navigation():
        await page.keyboard.press("Enter")
    await admin.connected()
    await expect(page.locator("select[name=platform]")).to_have_value("discord")

    await page.locator("[name=chatter]").select_option("reception")
    await expect(page.locator(".toast")).to_be_visible()
    await admin.say("Hello")
    await expect(page.locator(".message.user header")).to_contain_text("guest")
    await expect(admin.replies).to_have_count(1)
    await admin.follow(page.locator("#timeline").get_by_role("link", name="Trace"))
    await expect(page.locator("#summary")).to_contain_text("reception")


async def test_a_message_sent_during_an_answer_moves_behind_it(admin, provider):
    rest = threading.Event()
    provider.script(held(say("To A.", 2), rest, 1), say("To B."))
    await admin.new_conversation()
    await admin.say("A")
    await expect(admin.page.locator("#draft")).to_contain_text("To")
    await admin.say("B")
    await expect(admin.page.locator(".bubble")).to_have_count(2)
    rest.set()
    await expect(admin.page.locator("#timeline :is(.bubble, .prose)")).to_have_text(
        ["A", "To A.", "B", "To B."]
    )


async def test_what_was_looked_up_can_be_acted_on_after_other_talk_and_a_restart(admin, provider, server):
    def refund_what_was_found(body):
        supplier = re.search(r'"supplier":{"name":"(\w+)"', body["messages"][3]["content"])[1]
        return call("action-refund", order=supplier, amount=7)

    provider.script(call("tool-stock", product="tea"), say("Seven are left."), say("Sunny."))
    await admin.new_conversation()
    for count, text in enumerate(["Is there tea?", "How is the weather?"], 1):
        await admin.say(text)
        await expect(admin.replies).to_have_count(count)
    await asyncio.to_thread(server.stop)
    await expect(admin.page.locator("#offline")).to_be_visible()
    await asyncio.to_thread(server.start)
    await expect(admin.page.locator("#offline")).to_be_hidden()

    usual, replies = provider.responder, iter([refund_what_was_found])
    provider.responder = lambda body: next(replies, usual)(body)
    await admin.say("Get our money back from them.")
    await expect(admin.card("refund")).to_contain_text("Wholesale")
    await admin.click("Approve", admin.card("refund"))
    await expect(admin.replies).to_have_count(4)
    await admin.follow(admin.page.locator("#timeline .message.bot").nth(2).get_by_role("link", name="Trace"))
    await expect(admin.page.locator("main")).to_contain_text(re.compile(r"action-refund.*Execute", re.DOTALL))


async def test_the_bar_and_typed_text_outlive_back_a_language_and_a_sign_in(admin, server):
    page, field = admin.page, admin.page.locator("#composer textarea")
    await admin.new_conversation()
    await field.fill("Half a thought")
    await admin.act_as(platform="qq")
    await expect(field).to_have_value("Half a thought")
    await page.go_back()
    await admin.connected()
    await expect(page.locator("#acting select[name=platform]")).to_have_value("web")

    await admin.follow(page.get_by_role("button", name="中文"))
    await field.press_sequentially("!")
    await page.context.clear_cookies(name="mofox_session")
    await field.press("Enter")
    await page.wait_for_url(re.compile("sign-in"))
    await admin.sign_in(at=page.url)
    await expect(field).to_have_value(re.compile("^!?Half a thought!?$"))


async def test_trying_again_dropping_a_file_and_tidying_the_list(admin, provider):
    page, again = admin.page, admin.page.get_by_role("button", name="Try again")
    provider.script(held(say("Never"), threading.Event()), say("At last."), say("Once more."))
    await page.clock.install()
    await admin.new_conversation()
    files = "() => { const all = new DataTransfer(); all.items.add(new File(['1'], 'a.txt')); return all }"
    await page.dispatch_event("#scroller", "drop", {"dataTransfer": await page.evaluate_handle(files)})
    await admin.say("Slow question")
    await expect(page.locator("#trace")).to_contain_text("Model request")
    await expect(again).to_be_hidden()
    await page.clock.fast_forward(20_000)
    await expect(again).to_be_visible()
    await admin.click("Stop")
    await admin.follow(page.locator(".notice").get_by_role("button", name="Try again"))
    await expect(admin.replies).to_have_text(["At last."])
    await expect(page.locator(".message.user")).to_contain_text("a.txt")

    # The second click comes between the answer and the next page.
    async with page.expect_navigation():
        await page.get_by_role("button", name="Regenerate").evaluate("""(button) => {
          const clickAgain = ({ detail }) => detail.xhr.addEventListener("loadend", () => button.click());
          button.addEventListener("htmx:beforeSend", clickAgain, { once: true });
          button.click();
        }""")
    await expect(admin.replies).to_have_text(["Once more."])
    await page.get_by_label("Search conversations").fill("slow q")
    listed = page.locator("#conversations > a > span")
    await expect(listed).to_have_text(["Slow question (3)", "Slow question (2)", "Slow question"])

    await admin.click("Rename this conversation")
    await page.locator("#dialog").get_by_label("Name").fill("Kept")
    await page.keyboard.press("Enter")
    await expect(listed.first).to_have_text("Kept")
    await admin.check_accessibility()
    await admin.click("Delete this conversation")
    await admin.follow(page.get_by_role("button", name="Delete", exact=True))
    await expect(listed.first).to_have_text("Slow question (2)")
