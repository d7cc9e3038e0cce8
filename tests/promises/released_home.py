"""The home folder and the backup that the release made, for tests to open with today's code.

    with serving_released_home(tmp_path) as server:
        server.provider.script(say("Cancelled."))
        chat_in(server, story.SHOP).say("Cancel that booking.")

`released/story.py` says what they hold. Retention is off in them, and nothing there expires or falls due.
"""

import shutil
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from tests.support.once import made_once
from tests.support.provider import ScriptedProvider
from tests.support.server import Server

HOME = Path(__file__).with_name("released") / "home.zip"
BACKUP = HOME.with_name("backup.zip")


def unpack_home(folder):
    """A copy of the home folder as the release left it, not yet migrated."""
    with ZipFile(HOME) as archive:
        archive.extractall(folder)
    (folder / "secret_key").chmod(0o600)
    return folder


def _migrate(folder):
    server = Server(unpack_home(folder), DATABASE_URL=None)
    server.shell("from components.host.server.home import migrate; migrate()", timeout=300)


def copy_migrated_home(folder):
    """A copy of the home folder with today's tables, on which no server has started yet."""
    return shutil.copytree(made_once("migrated-home", _migrate), folder, dirs_exist_ok=True)


@contextmanager
def serving_released_home(folder, **settings):
    """A running server on a copy of the home. To change the copy first, call `unpack_home` on the folder."""
    if not (folder / "console.sqlite3").exists():
        copy_migrated_home(folder)
    with ScriptedProvider() as provider, Server(folder, provider, DATABASE_URL=None, **settings) as server:
        yield server


def chat_in(server, address):
    """One of the story's conversations through the API, to read or to go on with."""
    chat = server.chat()
    chat.address = address
    query = "SELECT id FROM components_stream WHERE chat_id = ?"
    ((chat.stream_id,),) = server.query(query, f"api:{address['chat_id']}")
    return chat
