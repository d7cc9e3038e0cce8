"""Each guard is tried on something of the test's own, beside a control that reaches it."""

import os
import select
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import matplotlib
import pytest

from tests.plugins.code_runner.support import unsandboxed
from tests.support.server import ROOT

CANARY = "canary-5f1c9a"


@pytest.mark.parametrize("prefix", ["", "/data/../.."])
def test_a_host_file_cannot_be_read(box, tmp_path, prefix):
    (file := tmp_path / "canary.txt").write_text(CANARY)
    assert CANARY in unsandboxed(f"print(open({str(file)!r}).read())")

    outcome = box.run(f"print(open({prefix + str(file)!r}).read())")

    assert "PermissionError" in outcome.error or "FileNotFoundError" in outcome.error
    assert CANARY not in repr(outcome)


def test_a_host_file_cannot_be_written(box, tmp_path):
    file = tmp_path / "written.txt"
    code = f"open({str(file)!r}, 'w').write('x')"

    assert {"monty": "PermissionError", "bubblewrap": "FileNotFoundError"}[box.backend] in box.run(code).error
    assert not file.exists()

    unsandboxed(code)
    assert file.exists()


def test_the_environment_cannot_be_read(box, monkeypatch):
    monkeypatch.setenv("SANDBOX_CANARY", CANARY)
    code = "import os\nprint(os.getenv('SANDBOX_CANARY'), os.environ)"

    assert CANARY in unsandboxed(code)
    assert CANARY not in repr(box.run(code))


def test_a_loopback_listener_cannot_be_reached(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket\nsocket.create_connection({listener.getsockname()!r}, 2)"

        error = box.run(code).error

        assert {"monty": "ModuleNotFoundError", "bubblewrap": "ConnectionRefusedError"}[box.backend] in error
        assert not select.select([listener], [], [], 0)[0]
        unsandboxed(code)
        assert select.select([listener], [], [], 5)[0]


@pytest.mark.parametrize(
    "change", ["open('/data/a.txt', 'w')", "open('/data/new.txt', 'w')", "os.remove('/data/a.txt')"]
)
def test_attachments_are_read_only(box, change):
    outcome = box.run(f"import os\nprint(open('/data/a.txt').read())\n{change}", {"a.txt": b"hello"})

    assert outcome.output == "hello\n"
    assert "Read-only file system" in outcome.error


def test_nothing_is_kept_between_runs(box):
    assert box.run("import os\nkept = os.listdir('/data')\nkept", {"a.txt": b""}).value == "['a.txt']"

    outcome = box.run("import os\nprint(os.listdir('/data'))\nkept")

    assert outcome.output == "[]\n"
    assert "NameError" in outcome.error


@pytest.mark.parametrize("folder", ["/", "/dev/shm", "/packages/0", "/python/lib", "/runner"])
def test_bubblewrap_can_write_only_to_its_scratch_folder(bubblewrap, folder):
    outcome = bubblewrap.run(f"open('/tmp/canary', 'w')\nprint('scratch')\nopen('{folder}/canary', 'w')")

    assert outcome.output == "scratch\n"
    assert "Read-only file system" in outcome.error


def test_bubblewrap_hides_the_folders_around_and_within_its_venv(tmp_path):
    checkout = tmp_path / "checkout"
    venv.create(checkout, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(checkout)}))
    (packages / "project.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}\n")
    (home := packages / "mofox-home").mkdir()
    for file in (tmp_path / "in-user-home", checkout / ".env", home / "secret_key", packages / "control"):
        file.with_name(f"{file.name}.{CANARY}").touch()
    search = f"""
import os
for folder, below, names in os.walk('/'):
    print(*(name + ' ' for name in names if name.endswith({CANARY!r})), sep='', end='')
    if '__init__.py' in names or folder in ('/lib', '/usr/lib'):
        below.clear()
"""
    script = f"""
import asyncio, pathlib, tempfile
from plugins.code_runner.bubblewrap.sandbox import run
from plugins.code_runner.config import Limits
with tempfile.TemporaryDirectory() as folder:
    outcome = asyncio.run(run({search!r}, pathlib.Path(folder), Limits(seconds=60)))
print(outcome.error or outcome.output)
"""
    # With the usual font cache, which is slow to build.
    environment = os.environ | {"HOME": str(tmp_path), "MPLCONFIGDIR": matplotlib.get_cachedir()}
    python = checkout / "bin" / Path(sys.executable).name

    found = subprocess.check_output([python, "-c", script], cwd=home, env=environment, text=True, timeout=120)

    assert found.split() == [f"control.{CANARY}"]
