"""The operator's side: commands, the environment, and plugins that are broken."""

import os
import re
import signal
import socket
import stat

import httpx2
import pytest

from tests.support.databases import readable_bytes
from tests.support.provider import ScriptedProvider
from tests.support.server import Server, eventually, write_plugin

OLD_STYLE = """
    from src.app.plugin_system.api.send_api import send_text
    from src.app.plugin_system.base import BaseCommand, cmd_route

    class Ping(BaseCommand):
        command_name = "ping"

        @cmd_route()
        async def ping(self):
            return await send_text("pong 你好", self.stream_id), ""
"""

PROBE = """
    import gc

    from OpenSSL import SSL

    class Probe(BaseCommand):
        command_name = "probe"

        @cmd_route()
        async def probe(self):
            said = f"collects garbage: {gc.isenabled()}, has TLS: {SSL.__name__}"
            return await send_api.send_text(said, self.stream_id), ""
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its provider is down, and its .env and plugins were saved on Windows."""
    home, elsewhere = tmp_path_factory.mktemp("家 home"), tmp_path_factory.mktemp("plugins")
    with ScriptedProvider() as provider:
        pass
    server = Server(home, cold=True, DATABASE_URL=None, MOFOX_RETRY_SECONDS=0.05)
    write_plugin(elsewhere, "old_style", OLD_STYLE)
    write_plugin(server.plugins, "no_import", "import not_installed_anywhere")
    write_plugin(server.plugins, "exits", "raise SystemExit(1)")
    write_plugin(server.plugins, "probe", PROBE)
    odd = "class Odd(BaseTool):\n    name = 'odd'\n    async def execute(self, n: int = 2**64): ..."
    write_plugin(server.plugins, "odd_schema", odd)
    (home / ".env").write_text(
        f"MOFOX_PLUGIN_DIRS={elsewhere}{os.pathsep}\n# 模型\nexport MOFOX_MODEL = gone  # a comment\n"
        f'OPENAI_BASE_URL="{provider.base_url}"\n',
        encoding="utf-8",
    )
    for path in (home / ".env", *(elsewhere / "old_style").iterdir()):
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    with server:
        server.cold = False  # Only the first start is the subject here.
        yield server


def test_a_plugin_that_fails_to_import_costs_only_itself(server):
    plugins = {plugin["name"]: plugin for plugin in server.items("plugins")}
    assert {name for name, plugin in plugins.items() if plugin["status"] not in ("loaded", "disabled")} == {
        "no_import",
        "exits",
        "odd_schema",
    }
    assert "not_installed_anywhere" in plugins["no_import"]["error"]
    assert server.chat().say("/ping")["replies"] == ["pong 你好"]


def test_what_a_start_holds_off_is_back_for_plugins(server):
    assert server.chat().say("/probe")["replies"] == ["collects garbage: True, has TLS: OpenSSL.SSL"]


def test_a_provider_that_is_down_is_named_and_the_message_is_kept(server):
    chat = server.chat()
    turn = chat.say("Anyone there?")
    assert (turn["status"], turn["replies"]) == ("failed", [])
    assert "refused" in turn["error"]
    assert all("refused" in span["error"] for span in turn["spans"] if span["kind"] == "model")
    assert "The model is unavailable" in eventually(chat.texts)[0]
    assert [(m["text"], m["state"]) for m in chat.messages("user")] == [("Anyone there?", "parked")]
    assert chat.say("/ping")["replies"] == ["pong 你好"]


def test_help_says_what_the_consoles_own_commands_do(server):
    listed = server.run("--help").stdout
    assert re.search(r"^  start +Set up the home folder", listed, re.MULTILINE)
    assert "runserver" not in listed


def test_a_second_server_on_the_same_home_is_refused(server):
    second = server.run("start", "--port", "0")
    assert (second.returncode, "already running" in second.stderr) == (1, True)


def test_secrets_on_disk_are_for_the_owner_alone(server):
    token = server.api.headers["Authorization"].split()[1]
    assert stat.S_IMODE((server.home / "secret_key").stat().st_mode) == 0o600
    assert not any(token.encode() in readable_bytes(path) for path in server.home.glob("console.sqlite3*"))


def test_a_revoked_token_stops_working_at_once(server):
    token = server.run("token", "create", "brief", "--role", "viewer").stdout.splitlines()[-1]

    def status():
        return server.api.get("plugins", headers={"Authorization": f"Bearer {token}"}).status_code

    assert status() == 200
    assert "brief\tviewer" in server.run("token", "list").stdout
    assert server.run("token", "revoke", "brief").returncode == 0
    assert status() == 401


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = Server(tmp_path).run("start", "--port", str(port))
    assert (refused.returncode, f"Cannot listen on 127.0.0.1:{port}" in refused.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MOFOX_MODEL_ROUNDS", "lots"),
        ("MOFOX_TIME_ZONE", "Beijing"),
        ("MOFOX_PUBLIC_URL", "bot.example.com"),
        ("DATABASE_URL", "oracel://x"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    refused = Server(tmp_path, **{name: value}).run("start")
    assert (refused.returncode, refused.stderr[: len(name)]) == (1, name)


def test_with_no_password_it_prints_a_link_and_stops_cleanly_on_ctrl_c(tmp_path):
    farewell = """
        import pathlib
        async def farewell(self):
            pathlib.Path("unloaded").touch()
        BasePlugin = type(BasePlugin)("Base", (BasePlugin,), {"on_plugin_unloaded": farewell})
    """
    server = Server(tmp_path, cold=True, MOFOX_ADMIN_PASSWORD=None)
    write_plugin(server.plugins, "polite", farewell)
    with server, httpx2.Client(trust_env=False) as idle:
        assert server.welcome_link.startswith(f"{server.url}/welcome/")
        assert idle.get(f"{server.url}/healthz").status_code == 200
        assert server.stop(signal.SIGINT) == 0
    assert (tmp_path / "unloaded").exists()
    assert "Traceback" not in server.output


def test_the_migrations_match_the_models(tmp_path):
    assert Server(tmp_path).run("makemigrations", "--check", "--dry-run").returncode == 0
