"""A cluster that lacks or loses a part. Each test has one of its own."""

import json
import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from websockets.sync.client import connect

from tests.host.cluster.plugin_sources import FORGETFUL, STUBBORN, WITNESS
from tests.host.cluster.support import new_cluster, noted, release, write_safe_plugin
from tests.support.probe import observations
from tests.support.provider import call, held, http_error, say
from tests.support.receiver import Receiver
from tests.support.relays import Line
from tests.support.server import Server, eventually, write_plugin
from tests.support.services import free_port, running_redis
from tests.web.support import Login


def test_every_process_sees_an_outage_and_one_answers_and_tells_of_it(tmp_path, postgres):
    timing = {"MOFOX_PROBE_SECONDS": 0.05, "MOFOX_CATCH_UP_SECONDS": 3600, "MOFOX_ALERT_SECONDS": 0.2}
    with new_cluster(tmp_path, postgres, **timing) as cluster, Receiver() as receiver:
        login = Login(web := cluster.add_web())
        login.post("/settings/options/webhook/", url=receiver.url)
        login.post("/settings/options/webhook/health/", enabled="yes")
        for worker in [cluster.add_worker(), cluster.add_worker()]:
            worker.ready()

        def told(part):
            events = [json.loads(body)["data"][part] for _, _, body in receiver.posts]
            return sum(problem["source"] == "provider" for problems in events for problem in problems)

        cluster.provider.responder = lambda body: http_error(402)
        chats = [web.chat() for _ in range(3)]
        for chat in chats:
            chat.post("Hello")
        eventually(lambda: "got no answer: 3." in login.get("/overview/").text and told("began"))
        assert 'mofox_problems{source="provider"} 1.0' in web.api.get("metrics").text
        cluster.provider.responder = lambda body: say("Late.")
        eventually(lambda: told("ended") and all("Late." in chat.texts() for chat in chats))
        assert [chat.texts().count("Late.") for chat in chats] == [1, 1, 1]
        assert (told("began"), told("ended")) == (1, 1)
        assert cluster.output.count("does not answer. The account has no credit") == 1
        assert " ERROR " not in cluster.output


def test_a_plugin_with_state_runs_whole_on_one_worker_and_a_second_is_refused(tmp_path, postgres):
    with new_cluster(tmp_path, postgres) as cluster:
        write_plugin(cluster.web.plugins, "forgetful", FORGETFUL)
        login = Login(web := cluster.add_web())
        assert "No worker is running" in login.get("/overview/").text
        worker = cluster.add_worker().ready()
        assert f"· {worker.process.pid}<" in (page := login.get("/overview/").text)
        assert "No worker is running" not in page
        for _ in range(2):
            cluster.provider.script(call("tool-count"), say("counted"))
            web.chat().say("count")
        by_hand = {"platform": "web", "chat_type": "private", "level": 2}
        assert login.post("/registry/run/forgetful:tool:count", **by_hand).status_code == 200
        assert login.http.post("/router/counts/now", json={"a": 1}).json() == {"a": 1, "count": 3}
        with connect(f"ws://127.0.0.1:{web.port}/router/counts/live", proxy=None) as socket:
            socket.send("count")
            assert list(socket) == ["count 3"]

        refused = cluster.add_worker()
        assert refused.process.wait(120) == 1
        assert "work on only one: forgetful." in refused.output
        assert noted(web, "opened") == [[worker.process.pid]]

        login.post("/registry/switch/", name="forgetful", enabled="no").raise_for_status()
        second = cluster.add_worker().ready()
        login.post("/registry/switch/", name="forgetful", enabled="yes").raise_for_status()
        assert second.process.wait(60) == 1
        assert "work on only one: forgetful." in second.output
        assert noted(web, "opened") == [[worker.process.pid]] * 2

        broken = "async def _fail(plugin): raise KeyError('oops')\n_Plugin.on_plugin_loaded = _fail\n"
        with (web.plugins / "forgetful" / "plugin.py").open("a") as file:
            file.write(broken)
        assert "oops" in web.api.post("plugins/forgetful/reload").text

        alone = cluster.server(REDIS_URL=None).run("start", "--port", "0")
        assert "A cluster is using this database" in alone.stderr


def test_a_frozen_worker_loses_its_streams_and_can_act_no_more(tmp_path, postgres):
    with new_cluster(tmp_path, postgres) as cluster:
        write_safe_plugin(cluster.web.plugins, "witness", WITNESS)
        web = cluster.add_web()
        frozen = cluster.add_worker(MOFOX_SILENT_SECONDS=6).ready()
        cluster.provider.script(call("tool-look"), call("action-pay"), say("paid"), call("action-pay"))
        (chat := web.chat()).post("go")
        eventually(lambda: noted(web, chat.stream_id))
        frozen.process.send_signal(signal.SIGSTOP)
        release(web, chat.stream_id)
        other = cluster.add_worker().ready()
        eventually(chat.texts, timeout=40)
        frozen.process.send_signal(signal.SIGCONT)
        eventually(lambda: frozen.output.count("Working as") == 2, timeout=120)
        assert "has lost its" in frozen.output
        assert noted(web, chat.stream_id) == [[frozen.process.pid, "look"], [other.process.pid, "pay"]]


def test_processes_wait_for_postgres_and_go_on_when_it_is_back(tmp_path, postgres):
    with new_cluster(tmp_path, postgres) as cluster, Line(postgres.port) as line:
        write_safe_plugin(cluster.web.plugins, "witness", WITNESS)
        url = cluster.settings["DATABASE_URL"].replace(f":{postgres.port}/", f":{line.port}/")
        cluster.settings["DATABASE_URL"] = cluster.web.env["DATABASE_URL"] = url
        web, worker = cluster.add_web(), cluster.add_worker().ready()
        cluster.provider.responder = lambda body: say("paid") if observations(body) else call("action-pay")
        cluster.provider.script(held(call("action-pay"), answered := threading.Event()))
        (chat := web.chat()).post("go")
        cluster.provider.wait_for_requests(1)
        release(web, chat.stream_id)

        line.cut()
        answered.set()
        eventually(lambda: "PostgreSQL does not answer" in worker.output, timeout=120)
        assert web.api.post("messages", json=chat.body("Anyone?")).status_code == 503
        assert noted(web, chat.stream_id) == []

        line.mend()
        eventually(lambda: web.output.count("Serving on") == 2, timeout=120)
        assert eventually(chat.texts, timeout=120) == ["paid"]
        assert noted(web, chat.stream_id) == [[worker.process.pid, "pay"]]
        assert (worker.stop(), web.stop()) == (0, 0)


def test_turns_and_changes_go_on_without_redis(tmp_path, postgres):
    port, redis = free_port(), ExitStack()
    with redis, new_cluster(tmp_path, postgres, redis.enter_context(running_redis(port))) as cluster:
        write_safe_plugin(cluster.web.plugins, "witness", WITNESS)
        web, _ = cluster.add_web(), cluster.add_worker().ready()
        redis.close()
        web.set_policy("witness:tool:look", "off")
        cluster.provider.script(call("tool-look"), say("without"))
        assert (chat := web.chat()).say("look")["replies"] == ["without"]
        assert chat.statuses() == ["denied"]
        assert "REDIS_URL: Redis cannot be reached" in web.run("worker").stderr
        with running_redis(port):
            eventually(lambda: "worker=" in web.api.get("metrics").text, timeout=30)
        assert "Traceback" not in cluster.output


def test_an_erasure_does_not_wait_out_a_lead_that_has_died(tmp_path, postgres):
    """Its silence alone would tell only after the client has given up."""
    with new_cluster(tmp_path, postgres, MOFOX_SILENT_SECONDS=600) as cluster, ThreadPoolExecutor() as pool:
        write_safe_plugin(cluster.web.plugins, "stubborn", STUBBORN)
        web, lead = cluster.add_web(), cluster.add_worker().ready()
        erasing = pool.submit(web.api.post, "people/erase", json={"platform": "web", "sender_id": "api:1"})
        eventually(lambda: (tmp_path / "asked-to-erase").exists())
        lead.kill()
        assert re.search("confirmed nothing: [^.]*stubborn", erasing.result().raise_for_status().text)


def test_a_worker_says_what_it_lacks(tmp_path):
    refused = Server(tmp_path).run("worker")
    assert (refused.returncode, "DATABASE_URL (PostgreSQL) and REDIS_URL" in refused.stderr) == (1, True)


def test_a_workers_failing_task_is_shown_by_the_web_process_until_that_worker_is_gone(tmp_path, postgres):
    with new_cluster(tmp_path, postgres) as cluster:
        web = cluster.add_web()
        stuck = tmp_path / "media" / ("1" * 32)
        stuck.mkdir(parents=True)
        os.utime(stuck, (0, 0))
        worker = cluster.add_worker().ready()
        admin, failed = Login(web), "A background task failed: deleting old conversations."
        eventually(lambda: failed in admin.get("/overview/").text)
        assert re.findall(r'mofox_problems\{source="task".*', web.api.get("metrics").text) == [
            'mofox_problems{source="task"} 1.0'
        ]
        worker.kill()
        eventually(lambda: failed not in admin.get("/overview/").text)
