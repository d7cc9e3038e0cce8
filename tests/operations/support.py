import json

from tests.support.databases import SqliteDatabase
from tests.support.server import Server

_IN_ONE_PROCESS = """
import io, json
from django.core.management import CommandError, call_command
printed = []
for step in {steps!r}:
    output = io.StringIO()
    try:
        exec(step) if isinstance(step, str) else call_command(*step, stdout=output)
    except CommandError as error:
        output.write(f"CommandError: {{error}}")
    if not isinstance(step, str):
        printed.append(output.getvalue())
print(json.dumps(printed))
"""


def on_sqlite(home, provider=None, **settings):
    return Server(home, provider, DATABASE_URL=None, **settings)


def run_all(server, *steps):
    """What each command printed. A step is a command's arguments, or Python to run in between."""
    steps = [step if isinstance(step, str) else [*map(str, step)] for step in steps]
    ran = server.run("shell", "-v0", "-c", _IN_ONE_PROCESS.format(steps=steps), timeout=120)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def query(database, statement):
    return SqliteDatabase(database).query(statement)


def files_in(home):
    """The contents of all but locks and SQLite's own files."""
    paths = (path for path in home.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {
        str(path.relative_to(home)): path.read_bytes()
        for path in paths
        if path.suffix != ".lock" and ".sqlite3" not in path.name
    }
