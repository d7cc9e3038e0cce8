"""No page makes more queries as the rows grow."""

from tests.support.provider import ScriptedProvider, http_error
from tests.support.server import Server, eventually, write_plugin
from tests.web.every_page import every_page, fill, take_real_turns, write_departments
from tests.web.support import Login

# Plugins run in the server's process, so one can count its queries: a byte in a file for each.
# Transactions are left out, since they are background work such as pruning.
COUNTER = """
    from django.db import connection
    from django.db.backends import utils

    from components.models import statements

    def _counted(execute):
        def count_and_execute(*arguments):
            if not connection.in_atomic_block:
                with open("queries", "a") as file:
                    file.write(".")
            return execute(*arguments)

        return count_and_execute

    utils.CursorWrapper.execute = _counted(utils.CursorWrapper.execute)
    statements._run = _counted(statements._run)
"""


def query_counts(server, login, earlier=None):
    counter = server.home / "queries"

    def count(address):
        before = counter.stat().st_size
        login.get(address).raise_for_status()
        return counter.stat().st_size - before

    counts = {}
    for route, address in every_page(server, login).items():
        counts[route] = count(address)
        # Background work is counted too, so a count that has grown gets more chances.
        for _ in range(10):
            if earlier and counts[route] > earlier[route]:
                counts[route] = count(address)
    return counts


def test_no_pages_query_count_grows_with_the_rows(tmp_path):
    with ScriptedProvider() as provider:
        server = Server(tmp_path, provider, MOFOX_RETRY_SECONDS=0.01)
        write_plugin(server.plugins, "counter", COUNTER)
        write_departments(server, 20)
        with server:
            take_real_turns(server)
            login = Login(server)
            fill(server, turns=10, team=2)
            # A search that finds nothing makes fewer queries, so each must find something both times.
            provider.script(http_error(400, "The model is overloaded."))
            (chat := server.chat()).say("parcel 退款 tea")
            eventually(chat.texts)
            few = query_counts(server, login)

            fill(server, turns=600, team=12)
            write_departments(server, 60, first=1)
            login.post("/registry/rescan/").raise_for_status()
            many = query_counts(server, login, few)
    assert few["/conversations/"] > 0
    assert not {route: (few[route], many[route]) for route in few if many[route] > few[route]}
