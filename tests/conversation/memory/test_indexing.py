"""The indexer beside other writers."""

import psycopg

from tests.support.server import eventually, installation

SETTLE = """
from django.db import connection, transaction
from components.conversation.memory.indexing import settle
from components.conversation.streams.preferences import load_preferences
from components.models import Message

connection.cursor().execute("SET lock_timeout = '5s'")
transaction.atomic(settle)(list(Message.objects.values_list("pk", flat=True)), load_preferences())
"""


def test_it_needs_no_lock_on_a_stream_so_it_cannot_deadlock_with_an_erasure(own_server, postgres):
    url = postgres.new_database(installation(postgres)[0].name)
    server = own_server(DATABASE_URL=url)
    with server.finishing():
        server.chat().say("Hello.")
    settled = "SELECT role, recallable FROM components_message WHERE recallable IS NOT NULL ORDER BY id"
    eventually(lambda: len(server.query(settled)) == 2)
    server.stop()
    server.query("UPDATE components_message SET recallable = NULL, withdrawn = (role = 'bot')")

    with psycopg.connect(url) as erasure:
        erasure.execute("SELECT 1 FROM components_stream FOR UPDATE")
        server.query("DELETE FROM components_searchentry")
        server.shell(SETTLE)
    assert server.query(settled) == [("user", True), ("bot", False)]
