import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

# It keeps no copy of the tokens, and only which entries have each.
ENTRIES_ON_SQLITE = [
    "CREATE VIEW components_searchtokens AS SELECT id, replace(hex(words), 'F', ' ') AS words FROM components_searchentry",
    "CREATE VIRTUAL TABLE components_searchwords USING fts5(words, content='components_searchtokens', content_rowid='id', detail=none, columnsize=0, tokenize=ascii)",
    "INSERT INTO components_searchwords (components_searchwords) VALUES ('rebuild')",
    """CREATE TRIGGER search_entry_added AFTER INSERT ON components_searchentry BEGIN
        INSERT INTO components_searchwords (rowid, words) VALUES (new.id, replace(hex(new.words), 'F', ' '));
    END""",
    """CREATE TRIGGER search_entry_deleted AFTER DELETE ON components_searchentry BEGIN
        INSERT INTO components_searchwords (components_searchwords, rowid, words)
        VALUES ('delete', old.id, replace(hex(old.words), 'F', ' '));
    END""",
]
# Each search reads the whole list of pending entries, so that is kept short.
ENTRIES_ON_POSTGRESQL = [
    """CREATE INDEX components_searchwords ON components_searchentry
    USING gin (array_to_tsvector(string_to_array(btrim(encode(words, 'hex'), 'f'), 'f')))
    WITH (gin_pending_list_limit = 64)"""
]
# For a beginning of more than one character, a search puts the lists of its words together.
BEGINNINGS_ON_SQLITE = [
    "DROP TABLE components_turnbeginnings",
    "CREATE VIRTUAL TABLE components_turnbeginnings USING fts5(words, content='components_turnwords', content_rowid='id', detail=none, columnsize=0, tokenize=ascii, prefix='1')",
    "INSERT INTO components_turnbeginnings (components_turnbeginnings) VALUES ('rebuild')",
]
SPARE_INDEXES = [
    "components_call_turn_id_8110fc50",
    "components_call_turn_id_8110fc50_like",
    "components_recordentry_first_id_f76d7acd",
]


def as_bytes(words: str) -> bytes:
    digits = "f" + words.replace("f", "e").replace("s", "0").replace(" ", "f")
    return bytes.fromhex(f"{digits}f" if len(digits) % 2 else digits)


def store_tokens_as_bytes(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("DROP TRIGGER search_entry_added")
        editor.execute("DROP TRIGGER search_entry_deleted")
        editor.execute("DROP TABLE components_searchwords")
        editor.connection.connection.create_function("as_bytes", 1, as_bytes)
        editor.execute("UPDATE components_searchentry SET words = as_bytes(words)")
    else:
        editor.execute("DROP INDEX components_searchwords")
        editor.execute(
            """ALTER TABLE components_searchentry ALTER words TYPE bytea USING decode(
                'f' || translate(words, 'fs ', 'e0f') || repeat('f', mod(length(words) + 1, 2)), 'hex'
            )"""
        )


def index_entries(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in ENTRIES_ON_SQLITE if editor.connection.vendor == "sqlite" else ENTRIES_ON_POSTGRESQL:
        editor.execute(statement)


def index_fewer_beginnings(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in BEGINNINGS_ON_SQLITE if editor.connection.vendor == "sqlite" else ():
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [
        ("components", "0030_senders_index"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="call",
            name="components__status_b604d3_idx",
        ),
        migrations.RemoveIndex(
            model_name="call",
            name="components__stream__c30ed4_idx",
        ),
        migrations.RemoveIndex(
            model_name="message",
            name="components__state_b9b2b1_idx",
        ),
        migrations.RemoveIndex(
            model_name="message",
            name="components__sender__626bb6_idx",
        ),
        migrations.RemoveIndex(
            model_name="turn",
            name="components__stream__8b33a0_idx",
        ),
        migrations.RemoveIndex(model_name="call", name="components__signatu_babe1a_idx"),
        migrations.RemoveIndex(model_name="turn", name="components__status_be6980_idx"),
        migrations.RemoveIndex(model_name="call", name="calls_with_outside_content"),
        # For each of these, Django would have SQLite copy a whole table.
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunSQL(f"DROP INDEX IF EXISTS {name}") for name in SPARE_INDEXES],
            state_operations=[
                migrations.AlterField(
                    model_name="call",
                    name="turn",
                    field=models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="components.turn",
                    ),
                ),
                migrations.AlterField(
                    model_name="recordentry",
                    name="first",
                    field=models.ForeignKey(
                        db_index=False,
                        help_text="The first that a summary covers, so that it outlives nothing erased or pruned.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="components.message",
                    ),
                ),
            ],
        ),
        migrations.RunPython(store_tokens_as_bytes),
        migrations.AlterField(
            model_name="searchentry",
            name="words",
            field=models.BinaryField(help_text="A digest of each of its terms: see `index/tokens.py`."),
        ),
        migrations.RunPython(index_entries),
        migrations.RunPython(index_fewer_beginnings),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("outside", True)),
                fields=["stream", "outside"],
                name="calls_with_outside_content",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["turn", "signature"], name="calls_of_a_turn"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(
                    ("status", "running"),
                    ("status", "failed"),
                    ("status", "stopped"),
                    ("status", "interrupted"),
                    _connector="OR",
                ),
                fields=["status", "started_at"],
                name="turns_that_did_not_succeed",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["stream", "status"], name="calls_of_a_stream"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)),
                fields=["stream", "signature"],
                name="calls_that_asked",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(
                    ("state", "received"),
                    ("state", "unread"),
                    ("state", "parked"),
                    ("state", "consumed"),
                    _connector="OR",
                ),
                fields=["state", "stream"],
                name="messages_in_a_rare_state",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                fields=["sender_id", "stream", "role", "turn_id"], name="messages_of_a_sender"
            ),
        ),
        migrations.AddIndex(
            model_name="recordentry",
            index=models.Index(
                condition=models.Q(("first__isnull", False)), fields=["first"], name="summaries_by_first"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                fields=["stream", "started_at", "cost", "input_tokens", "output_tokens", "id"],
                name="turns_of_a_stream",
            ),
        ),
    ]
