"""What only several processes can get wrong."""

import base64
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import tomlkit

from tests.conversation.groups.support import feed
from tests.conversation.handover.support import CALLED, NO_ONE, hand_over, make_due, settled, token_named
from tests.conversation.privacy.support import tables_with
from tests.conversation.schedules.support import SET, ask_for, in_seconds, reminders_in
from tests.host.cluster.plugin_sources import CLOCK, ODD_JOBS, WITNESS
from tests.host.cluster.support import new_cluster, noted, write_safe_plugin
from tests.plugins.adapters import peers
from tests.registry.apis.support import KEY, SHOP, use
from tests.registry.install.samples import plugin_files, write_zip
from tests.support.probe import observations
from tests.support.provider import USAGE, call, held, say
from tests.support.server import eventually
from tests.support.website import Website
from tests.web.site.support import add_site, words_of
from tests.web.support import Login, frame_where

VERSION = """
class Version(BaseTool):
    name = "version"
    description = "Say the version."
    async def execute(self):
        return True, "version %d"
"""


@pytest.fixture(scope="module")
def bot_api():
    with peers.BotApi() as api:
        yield api
        api.shutdown()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, postgres, bot_api):
    limits = {"MOFOX_BURST_SECONDS": 0, "MOFOX_FAILURES_BEFORE_REST": 2, "MOFOX_REST_SECONDS": 3600}
    limits["MOFOX_DECIDING_SECONDS"] = 3600
    with new_cluster(tmp_path_factory.mktemp("home"), postgres, **limits) as cluster:
        plugins = {"witness": WITNESS, "clock": CLOCK, "odd_jobs": ODD_JOBS, "versioned": VERSION % 1}
        for name, source in plugins.items():
            write_safe_plugin(cluster.web.plugins, name, source)
        connections = {
            "onebot": {"access_token": peers.QQ_TOKEN},
            "telegram": {"token": peers.TELEGRAM_TOKEN, "api_base": bot_api.url},
        }
        for name, connection in connections.items():
            (folder := cluster.home / "config" / "plugins" / name).mkdir(parents=True)
            settings = {"connection": connection} | (
                {"qq": {"admins_are_operators": True}} if name == "onebot" else {}
            )
            (folder / "config.toml").write_text(tomlkit.dumps(settings))
        cluster.add_web()
        cluster.add_web()
        cluster.add_worker().ready()
        cluster.add_worker().ready()
        yield cluster
        assert " ERROR " not in cluster.output


@pytest.fixture
def cluster(shared):
    shared.provider.reset()
    with shared.web.finishing():
        yield shared


@pytest.fixture(scope="module")
def login(shared):
    return Login(shared.webs[1])


def test_workers_read_what_was_imported_and_stop_reading_what_was_forgotten(cluster):
    chat = cluster.web.chat()
    cluster.provider.script(call("action-remember", fact="keeps bees"))
    chat.say("I keep bees.")
    chat.say("/reset")
    chat.post("My bike is teal.", reply=False)
    [found] = cluster.webs[1].items(f"streams/{chat.stream_id}/recall", query="bike")
    chat.say("Hello.")
    sent = str(cluster.provider.requests[-1]["messages"])
    assert (found["text"] in sent, "keeps bees" in sent) == (True, True)
    chat.say("/forget")
    chat.say("Hello.")
    assert "keeps bees" not in str(cluster.provider.requests[-1]["messages"])


def test_a_site_works_and_keeps_its_budget_in_every_process(cluster, login):
    site = add_site(login, daily_tokens=str(USAGE["total_tokens"]))
    guest = site.visitor()
    guest.listens_at = cluster.webs[0]
    try:
        assert words_of(guest.say("Hello")) == "ok"
        eventually(lambda: cluster.web.query("SELECT 1 FROM components_siteusage"))
        assert guest.send("Hello").status_code == 429
    finally:
        login.post(f"{site.page}remove/", confirmed="yes").raise_for_status()


def test_a_reload_reaches_every_process_before_it_returns(cluster):
    loads = len(noted(cluster.web, "loads"))
    cluster.web.api.post("plugins/clock/reload").raise_for_status()
    assert len({pid for (pid,) in noted(cluster.web, "loads")[loads:]}) == 4

    write_safe_plugin(cluster.web.plugins, "versioned", VERSION % 2)
    cluster.webs[1].api.post("plugins/versioned/reload").raise_for_status()
    cluster.provider.script(call("tool-version"))
    cluster.web.chat().say("which?")
    assert "version 2" in observations(cluster.provider.requests[-1])[0]


def test_an_install_and_a_run_of_checks_can_be_followed_through_any_process(cluster, login, tmp_path):
    other = Login(cluster.web)
    archive = write_zip(tmp_path / "unwanted.zip", plugin_files("unwanted", ""))
    files = {"archive": (archive.name, archive.read_bytes())}
    review = login.post("/registry/install/archive/", files=files).headers["HX-Redirect"]
    assert "unwanted" in other.get(review).raise_for_status().text
    other.post(f"{review}discard/").raise_for_status()
    assert login.post(f"{review}confirm/").status_code == 422

    turn = cluster.web.chat().say("Hello.")
    expected = {"name": "Quiet", "witness:action:pay": "must_not"}
    login.post(f"/traces/{turn['id']}/check/", **expected).raise_for_status()
    cluster.provider.script(held(say("ok"), answered := threading.Event()))
    login.post("/traces/checks/run/").raise_for_status()
    assert other.post("/traces/checks/run/").status_code == 409
    answered.set()
    eventually(lambda: cluster.web.query("SELECT 1 FROM components_check WHERE ran_at IS NOT NULL"))


def test_the_workers_decide_once_for_a_group_and_a_mention_does_not_wait(cluster):
    cluster.provider.script(say("no"))
    chat = cluster.web.chat(chat_type="group")
    for number in range(6):
        chat.say(f"Line {number}.")
        # As if another worker had drained it last, so that it is loaded anew.
        cluster.web.query(
            "UPDATE components_progress SET process = ? WHERE stream_id = ?", -number, chat.stream_id
        )
    chat.post("This one is held.")
    assert chat.say("You?", sender="2", mentioned=True)["replies"] == ["ok"]
    assert ["tools" in request for request in cluster.provider.requests] == [False, True]


def test_an_http_api_reaches_every_process_before_it_returns(cluster):
    with Website() as site:
        body = {"description": SHOP, "base_url": site.url, "key": KEY}
        cluster.webs[1].api.put("apis/shop", json=body).raise_for_status()
        assert use(cluster.web.chat(), "tool-getOrder", order_id="1")["status"] == "succeeded"
        assert site.asked[0].headers["X-Shop-Key"] == KEY
    cluster.web.api.delete("apis/shop").raise_for_status()
    assert use(cluster.web.chat(), "tool-getOrder", order_id="1")["status"] == "invalid"


def test_a_pasted_log_is_fed_through_the_workers(cluster, login):
    cluster.provider.script(say("no"), say("yes"))
    chat = feed(login, "12:00 Ann: Morning.\n12:05 Bob: Which train?")
    assert chat.texts("system")[0].startswith("Messages fed: 2 of 2. Replies: 1. Model requests: 3.")
    cluster.web.api.post(f"streams/{chat.stream_id}/erase").raise_for_status()


def test_a_page_on_one_process_sees_and_stops_a_turn_on_another(cluster, login):
    cluster.provider.script(call("tool-look"), say("Hello there", chunks=2))
    where = {"platform": "web", "chat_type": "private", "chat": "watched"}
    with login.playground_socket(**where) as socket:
        frame_where(socket, lambda frame: frame.get("whole"))
        assert login.post("/playground/send/", text="look", **where).status_code < 300
        frame_where(socket, lambda frame: frame.get("running"))
        [(stream_id,)] = cluster.web.query("SELECT id FROM components_stream WHERE transport = 'playground'")
        eventually(lambda: noted(cluster.web, stream_id))
        [running] = re.findall(r'id="turn-(\w+)"', login.get("/traces/?status=running").text)
        assert "<pre" in login.get(f"/traces/{running}/spans/0/").text, "its input and output come too"
        login.post("/playground/stop/", **where)
        frame_where(socket, lambda frame: frame.get("running") is False)
        login.post("/playground/send/", text="hello", **where)
        frame_where(socket, lambda frame: "Hello there" in str(frame.get("items")))
    assert cluster.web.query("SELECT count(*) FROM components_turn WHERE status = 'stopped'") == [(1,)]


def test_a_pause_on_one_process_stops_a_turn_on_another(cluster, login):
    cluster.provider.script(call("tool-look"))
    (chat := cluster.web.chat()).post("look")
    eventually(lambda: noted(cluster.web, chat.stream_id))
    page = f"/conversations/{chat.stream_id}/"
    eventually(lambda: "The bot is taking a turn." in login.get(page).text)
    login.post(f"{page}pause/", paused="yes")
    stopped = "SELECT 1 FROM components_turn WHERE status = 'stopped' AND stream_id = ?"
    eventually(lambda: cluster.web.query(stopped, chat.stream_id))
    assert chat.texts() == []


def test_replies_and_commands_reach_the_process_with_each_accounts_socket(cluster):
    with (
        peers.OneBotClient(cluster.webs[0]) as first,
        peers.OneBotClient(cluster.webs[1], account=peers.BOT + 1) as second,
    ):
        for client in (first, second):
            cluster.provider.script(call("action-mute_member", user_id="777"), say("asked"), say("muted"))
            (chat := peers.Chat(client, is_group=True)).say("mute 777", mention=True, role="admin")
            assert chat.wait() == ["asked"]
            [pending] = cluster.web.items("calls", stream_id=chat.stream_id)
            cluster.web.api.post(f"calls/{pending['id']}/approve").raise_for_status()
            assert chat.wait(2) == ["asked", "muted"]
            assert [params["group_id"] for name, params in client.actions if name == "set_group_ban"] == [
                chat.id
            ]


def test_a_worker_fetches_a_picture_through_the_process_with_the_socket(cluster):
    with peers.OneBotClient(cluster.webs[1]) as client:
        content = peers.PNG + bytes(1_000_000)
        client.knows["get_file"] = {"base64": base64.b64encode(content).decode()}
        (chat := peers.Chat(client, is_group=True)).say("", message="[CQ:file,file=cat.png,file_id=F1]")
        chat.say("what is that?", mention=True)
        chat.wait()
    assert "image_url" in cluster.provider.requests[-1]["messages"][-1]["content"][-1]


def test_metrics_come_from_the_workers(cluster):
    cluster.web.chat("measured").say("hello")
    pattern = re.compile("^mofox_turns_total.*measured.*", re.MULTILINE)
    [counted] = eventually(lambda: pattern.findall(cluster.webs[1].api.get("metrics").text))
    assert counted.endswith(" 1.0")
    assert "worker=" in counted


def status_of_a_call(cluster, name):
    cluster.provider.script(call(name), say("done"))
    (chat := cluster.web.chat()).say("go")
    return chat.statuses()[0]


def test_a_usables_rate_is_counted_across_workers(cluster, login):
    login.post("/registry/limits/odd_jobs:tool:fetch", calls_per_minute=1)
    assert [status_of_a_call(cluster, "tool-fetch") for _ in range(4)] == ["succeeded"] + ["denied"] * 3


def test_a_rest_shows_on_any_page_and_can_be_ended_there(cluster, login):
    assert [status_of_a_call(cluster, "tool-fail") for _ in range(2)] == ["failed"] * 2
    eventually(lambda: "/end-rest/" in login.get("/registry/components/odd_jobs:tool:fail").text)
    assert status_of_a_call(cluster, "tool-fail") == "denied"
    login.post("/registry/end-rest/odd_jobs:tool:fail")
    eventually(lambda: status_of_a_call(cluster, "tool-fail") == "failed")


@pytest.mark.parametrize("verb", ["reset_history", "delete_stream"])
def test_a_past_that_another_process_drops_leaves_the_prompt(cluster, login, verb):
    (chat := cluster.web.chat()).say("bygone")
    assert login.http.post(f"/router/streams/{verb}/{chat.stream_id}").json() is True
    chat.say("present")
    prompt = str(cluster.provider.requests[-1]["messages"])
    assert ("bygone" in prompt, "present" in prompt) == (False, True)


def test_a_message_that_is_being_indexed_is_deleted_with_its_entry(cluster, login):
    (chat := cluster.web.chat()).say("bygone")
    its_messages = "FROM components_message WHERE stream_id = %s"
    with psycopg.connect(cluster.settings["DATABASE_URL"]) as indexer, ThreadPoolExecutor() as pool:
        [(message_id,), *_] = indexer.execute(f"SELECT id {its_messages} FOR UPDATE", [chat.stream_id])
        indexer.execute(
            "INSERT INTO components_searchentry (scope, words, length, wants_vector, message_id)"
            " VALUES (1, '\\xf1a7e0', 1, false, %s)",
            [message_id],
        )
        deleting = pool.submit(login.http.post, f"/router/streams/delete_stream/{chat.stream_id}")
        eventually(lambda: cluster.web.query("SELECT 1 FROM pg_locks WHERE NOT granted"))
        indexer.commit()
        assert deleting.result().text == "true"
    assert not cluster.web.query("SELECT 1 FROM components_searchentry WHERE scope = 1")


def test_a_stream_goes_on_when_the_end_of_its_job_cannot_be_stored_at_once(cluster):
    (chat := cluster.web.chat()).say("first")
    cluster.web.query(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
    )
    cluster.web.query("CREATE TRIGGER refuse AFTER DELETE ON procrastinate_jobs EXECUTE FUNCTION refuse()")
    chat.post("second")
    eventually(lambda: "Could not end job" in cluster.output)
    cluster.web.query("DROP FUNCTION refuse CASCADE")
    assert chat.say("third")["status"] == "succeeded"


def test_a_connection_to_the_queue_that_was_closed_while_idle_is_not_used(cluster):
    (chat := cluster.web.chat()).say("first")
    ended = cluster.web.query(
        "SELECT pg_terminate_backend(activity.pid, 5000) FROM pg_stat_activity activity"
        " JOIN components_process process ON application_name = 'mofox-' || process.id"
        " WHERE role <> 'worker' AND strpos(query, 'procrastinate_defer') > 0"
    )
    assert (True,) in ended
    assert chat.say("second")["status"] == "succeeded"
    assert "Could not wake" not in cluster.output


def test_reminders_that_either_worker_sets_come_once_and_join_the_history(cluster):
    chats = [cluster.web.chat() for _ in range(4)]
    for chat in chats:
        ask_for(chat, SET, when=in_seconds(1), text="Tea")
    eventually(lambda: all(map(reminders_in, chats)))
    for chat in chats:
        chat.say("thanks")
        assert str(cluster.provider.requests[-1]["messages"]).count("⏰ Tea") == 1
        assert reminders_in(chat) == ["⏰ Tea"]


def test_one_person_gets_a_handover_and_its_deadline_is_met_once(cluster):
    hand_over(chat := cluster.web.chat("helpdesk"))
    with token_named(cluster.webs[0], "Mei") as mei, token_named(cluster.webs[1], "Lin") as lin:

        def reply(client):
            return client.post(f"streams/{chat.stream_id}/reply", json={"text": "Hello"}).status_code

        with ThreadPoolExecutor(2) as pool:
            assert sorted(pool.map(reply, (mei, lin))) == [200, 409]
    assert chat.say("Are you there?")["replies"] == []
    make_due(cluster.web, chat.stream_id)
    eventually(lambda: cluster.web.items("handovers")[-1]["state"] == "waiting")
    make_due(cluster.web, chat.stream_id)
    eventually(lambda: len(chat.texts()) >= 4)
    settled(chat)
    assert chat.texts() == [CALLED, "Hello", NO_ONE, "ok"]
    cluster.web.query("DELETE FROM components_handover")  # A missed one would be a problem on the Overview.


def test_events_at_several_web_processes_are_each_told_once(cluster):
    (chat := cluster.web.chat(chat_type="group")).say("hello", mentioned=True)
    hook = {"name": "Alerts", "stream_id": chat.stream_id, "instruction": "Say what is wrong."}
    path = cluster.web.api.post("hooks", json=hook).json()["url"].partition("/api/v1/")[2]
    with ThreadPoolExecutor(4) as senders:
        answers = senders.map(lambda n: cluster.webs[n % 2].api.post(path, json={"n": n}), range(12))
    assert {answer.status_code for answer in answers} == {202}

    def told():
        answered = [one["text"] for one in chat.messages("system") if one["state"] == "read"]
        return sorted(map(int, re.findall(r'"n":(\d+)', "".join(answered))))

    eventually(lambda: len(told()) >= 12)
    assert told() == list(range(12))


def test_a_person_who_is_erased_on_one_process_is_forgotten_by_the_workers(cluster):
    group, words = cluster.web.chat(chat_type="group"), "My locker is at zanzibar station"
    group.say(words, sender="leaves", mentioned=True)
    group.say("Bob here", sender="bob", mentioned=True)
    assert words in json.dumps(cluster.provider.requests[-1])

    who = {"platform": "web", "sender_id": "api:leaves"}
    report = cluster.webs[1].api.post("people/erase", json=who).raise_for_status().json()
    assert not any("did not answer" in line for line in report["not_reached"])
    group.say("Bob again", sender="bob", mentioned=True)
    request = json.dumps(cluster.provider.requests[-1])
    assert ("Bob here" in request, words in request) == (True, False)
    assert not tables_with(cluster.web, "zanzibar")


def test_a_budget_holds_for_all_the_workers_together(cluster, login):
    login.post("/settings/prices/set/", model="scripted", input=4000, output=8000)  # 0.1 a reply.
    login.post("/policies/budgets/money/", daily_budget=0.4)
    try:
        replies = [cluster.web.chat().say("Hello.")["replies"] for _ in range(8)]
    finally:
        login.post("/policies/budgets/money/")
    assert replies == [["ok"]] * 4 + [["My budget for today is spent. I can answer again tomorrow."]] * 4


def test_a_reply_whose_process_dies_is_given_up_and_not_sent_again(cluster):
    doomed = cluster.add_web()
    with peers.OneBotClient(doomed) as client:
        client.lose_answers(chat := peers.Chat(client, is_group=False))
        chat.say("hello")
        chat.wait()
        doomed.kill()
    states = "SELECT state FROM components_delivery WHERE stream_id = ?"
    eventually(lambda: cluster.web.query(states, chat.stream_id) == [("unknown",)], timeout=30)


def test_one_worker_polls_and_keeps_time_and_another_takes_over(cluster, bot_api):
    """It ends both workers, so it stays the last test of this file."""

    def holders():
        return cluster.web.query(
            "SELECT pid FROM components_process p JOIN components_connection c ON c.holder = p.id "
            "WHERE connected AND adapter LIKE 'telegram%'"
        )

    def says(text):
        cluster.provider.script(say(text))
        (chat := peers.Chat(bot_api, is_group=False)).say("hello")
        return chat.wait() == [text]

    lead, second = (worker.process.pid for worker in cluster.workers)
    assert says("before")
    eventually(lambda: len(noted(cluster.web, "ticks")) > 3)
    assert ({pid for (pid,) in noted(cluster.web, "ticks")}, holders()) == ({lead}, [(lead,)])
    ask_for(reminded := cluster.web.chat(), SET, when=in_seconds(2), text="Tea")
    cluster.worker(lead).kill()
    eventually(lambda: holders() == [(second,)] and noted(cluster.web, "ticks")[-1] == [second], timeout=30)
    assert says("after")
    assert eventually(lambda: reminders_in(reminded)) == ["⏰ Tea"]
    assert cluster.worker(second).stop() == 0
