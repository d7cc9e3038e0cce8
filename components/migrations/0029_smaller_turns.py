from importlib import import_module

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from components.models.fields import PackedJSONField

_LENGTHS = " ".join(str(length) for length in range(1, 25))
ON_SQLITE = [
    f"CREATE VIRTUAL TABLE components_turnbeginnings USING fts5(words, content='components_turnwords', content_rowid='id', detail=none, columnsize=0, tokenize=ascii, prefix='{_LENGTHS}')",
    """CREATE TRIGGER turn_words_added AFTER INSERT ON components_turnwords BEGIN
        INSERT INTO components_turnbeginnings (rowid, words) VALUES (new.id, new.words);
    END""",
    """CREATE TRIGGER turn_words_deleted AFTER DELETE ON components_turnwords BEGIN
        INSERT INTO components_turnbeginnings (components_turnbeginnings, rowid, words) VALUES ('delete', old.id, old.words);
    END""",
]
ON_POSTGRESQL = [
    # A restore sets tables aside, and leaves the function.
    """CREATE OR REPLACE FUNCTION components_beginnings(words text) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
        SELECT ARRAY(
            SELECT left(word, size)
            FROM unnest(string_to_array(words, ' ')) AS word, generate_series(1, length(word)) AS size
        )
    $$""",
    """CREATE INDEX components_turnbeginnings ON components_turnwords
    USING gin (components_beginnings(words)) WITH (gin_pending_list_limit = 64)""",
]
# Other indexes begin with the stream.
SPARE_INDEXES = ["components_call_stream_id_e3fba77b", "components_turn_stream_id_27ac8861"]


def index_beginnings(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in ON_SQLITE if editor.connection.vendor == "sqlite" else ON_POSTGRESQL:
        editor.execute(statement)


def have_turns_indexed_anew(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor != "sqlite":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # Or the tables could not be altered afterwards.
    editor.execute("DELETE FROM components_searchentry WHERE turn_id IS NOT NULL")
    editor.execute("UPDATE components_turn SET searchable = NULL WHERE searchable IS NOT NULL")


def restore_triggers(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """SQLite has made the table of entries anew, to drop a column."""
    if editor.connection.vendor == "sqlite":
        _, *triggers = import_module("components.migrations.0005_search_index").ON_SQLITE
        for statement in triggers:
            editor.execute(statement)


def stream_field(related_name: str) -> "models.ForeignKey[models.Model]":
    return models.ForeignKey(
        db_index=False,
        on_delete=django.db.models.deletion.CASCADE,
        related_name=related_name,
        to="components.stream",
    )


class Migration(migrations.Migration):
    dependencies = [
        ("components", "0028_handovers"),
    ]

    operations = [
        migrations.RunPython(have_turns_indexed_anew),
        migrations.RemoveIndex(model_name="searchentry", name="turn_entry"),
        migrations.RemoveField(model_name="searchentry", name="turn"),
        migrations.RunPython(restore_triggers),
        migrations.CreateModel(
            name="TurnWords",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("words", models.TextField(help_text="Each scrambled, and after a space.")),
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="components.turn"
                    ),
                ),
            ],
        ),
        migrations.RunPython(index_beginnings),
        migrations.RemoveIndex(model_name="turn", name="components__started_97a81d_idx"),
        # For each of these, Django would have SQLite copy a whole table.
        migrations.SeparateDatabaseAndState(
            database_operations=[
                migrations.RunSQL(f"DROP INDEX IF EXISTS {name}{suffix}")
                for name in SPARE_INDEXES
                for suffix in ("", "_like")
            ],
            state_operations=[
                migrations.AlterField(model_name="call", name="stream", field=stream_field("calls")),
                migrations.AlterField(model_name="turn", name="stream", field=stream_field("turns")),
                migrations.AlterField(model_name="turn", name="spans", field=PackedJSONField(default=list)),
                migrations.AlterField(
                    model_name="sentrequest",
                    name="parts",
                    field=PackedJSONField(
                        help_text="Each a piece, or [start, stop] for some of its base's pieces."
                    ),
                ),
            ],
        ),
        migrations.AlterField(
            model_name="turn",
            name="shown",
            field=PackedJSONField(help_text="The eligible signatures that requests carried.", null=True),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["started_at", "id", "stream"], name="components__started_609f34_idx"),
        ),
    ]
