"""Giving an empty database its tables straight from the models, in a tenth of the time of the migrations.

A test compares the result with theirs.
"""

from importlib import import_module

from django.apps import apps
from django.db import connection
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.recorder import MigrationRecorder

from components.host.server.database import QUEUE_APP, Migration, known_migrations


def covered_migrations() -> set[Migration]:
    """All but the queue's, whose tables no models describe."""
    return {migration for migration in known_migrations() if migration[0] != QUEUE_APP}


def create_tables() -> None:
    """In one transaction."""
    with connection.schema_editor() as editor:
        for label in sorted({app for app, _ in covered_migrations()}):
            for model in apps.get_app_config(label).get_models():
                if model._meta.can_migrate(connection):
                    editor.create_model(model)
        add_what_no_model_describes(editor)


def add_what_no_model_describes(editor: BaseDatabaseSchemaEditor) -> None:
    """A migration that runs SQL of its own, or puts rows in an empty database, needs a line here."""
    import_module("components.migrations.0029_smaller_turns").index_beginnings(apps, editor)
    smaller_indexes = import_module("components.migrations.0031_smaller_indexes")
    smaller_indexes.index_entries(apps, editor)
    smaller_indexes.index_fewer_beginnings(apps, editor)

    recorder = MigrationRecorder(editor.connection)
    if not recorder.has_table():
        editor.create_model(recorder.Migration)
    done = (recorder.Migration(app=app, name=name) for app, name in sorted(covered_migrations()))
    recorder.migration_qs.bulk_create(done)
