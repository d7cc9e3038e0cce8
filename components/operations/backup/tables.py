"""A database's rows as lines of JSON, in a form that SQLite and PostgreSQL both take back.

The models are those of the migrations that the rows were written under, not those of this version.
"""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

from django.apps import apps
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from components.host.server.database import (
    QUEUE_APP,
    Migration,
    applied_migrations,
    first_unknown,
    sqlite_file,
)
from components.host.server.new_tables import covered_migrations, create_tables
from components.models.fields import PackedJSONField, packed_for
from components.models.statements import plain_type_of
from components.operations.backup.layout import TABLES, Manifest, Table
from components.packing import unpack

_ROWS_AT_ONCE = 200
_PLAIN_INDEXES = """
    SELECT name, sql FROM sqlite_master WHERE tbl_name = %s AND sql LIKE 'CREATE INDEX %%' ORDER BY rowid
"""


def write_tables(archive: ZipFile) -> tuple[list[Migration], dict[str, Table]]:
    with _snapshot():
        # The queue's jobs only point at work that is stored in our own tables.
        migrations = {migration for migration in applied_migrations() if migration[0] != QUEUE_APP}
        if not migrations:
            raise CommandError("The database is empty, so there is nothing to back up. Check MOFOX_HOME.")
        if unknown := first_unknown(migrations):
            raise CommandError(f"A newer version has migrated this database ({unknown}). Back up with that.")
        state = MigrationExecutor(connection).loader.project_state(sorted(migrations))
        tables = {name: _write_table(archive, model) for name, model in _models(state).items()}
    return sorted(migrations), tables


def load_tables(archive: ZipFile, manifest: Manifest) -> None:
    """Build the backup's schema in a database that has none of our tables, and fill it."""
    executor = MigrationExecutor(connection)
    if set(manifest.migrations) == covered_migrations():
        create_tables()
    else:
        everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
        plan = [step for step in everything if (step[0].app_label, step[0].name) in manifest.migrations]
        executor.migrate([], plan=plan)
    by_table = _models(executor.loader.project_state(list(manifest.migrations)))
    if _columns(by_table) != {name: set(table.columns) for name, table in manifest.tables.items()}:
        raise CommandError("The backup's tables are not those of the migrations that it names.")
    # Keys are checked at the end. Row by row, SQLite would search tables that have no indexes yet.
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        if not sqlite_file():
            # A migration in the same transaction may have made them immediate.
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        # A migration may have put rows in.
        for statement in connection.ops.sql_flush(no_style(), list(by_table)):
            cursor.execute(statement)
        for name, model in by_table.items():
            try:
                with _indexed_afterwards(name):
                    _load_table(archive, model, manifest.tables[name])
            except (DataError, IntegrityError) as error:
                raise CommandError(f"The database refused a row of {name}: {error}") from None
        for statement in connection.ops.sequence_reset_sql(no_style(), list(by_table.values())):
            cursor.execute(statement)
        connection.check_constraints()


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query within sees the same moment, and holds up no writer."""
    if sqlite_file():
        # `atomic` would take the write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.close()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def _models(state: ProjectState) -> dict[str, Any]:
    found = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def _fields(model: Any) -> dict[str, Any]:
    return {field.column: field for field in model._meta.local_concrete_fields if not field.generated}


def _columns(by_table: dict[str, Any]) -> dict[str, set[str]]:
    return {name: set(_fields(model)) for name, model in by_table.items()}


def _write_table(archive: ZipFile, model: Any) -> Table:
    fields = _fields(model)
    selected = map(_selected, fields.values())
    rows = model._base_manager.order_by("pk").values_list(*selected).iterator(_ROWS_AT_ONCE)
    count = 0
    with archive.open(f"{TABLES}{model._meta.db_table}.jsonl", "w", force_zip64=True) as member:
        for row in rows:
            values = list(map(_unpacked, fields.values(), row))
            member.write(json.dumps(values, default=_as_text).encode() + b"\n")
            count += 1
    return Table(columns=list(fields), rows=count)


def _selected(field: Any) -> Any:
    """As text, JSON keeps its spelling, and its null stays apart from SQL's."""
    if isinstance(field, PackedJSONField):
        return models.ExpressionWrapper(models.F(field.attname), models.TextField())  # A cast would spoil it.
    return Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname


def _unpacked(field: Any, value: Any) -> Any:
    return unpack(value) if value and isinstance(field, PackedJSONField) else value


def _as_text(value: object) -> str:
    """What the field's `to_python` reads. Django's own encoder would cut times to the millisecond."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


@contextmanager
def _indexed_afterwards(table: str) -> Iterator[None]:
    """SQLite makes an index of all rows several times faster than it adds them to one."""
    if not sqlite_file():
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute(_PLAIN_INDEXES, [table])
        indexes = cursor.fetchall()
        for name, _ in indexes:
            cursor.execute(f"DROP INDEX {connection.ops.quote_name(name)}")
        yield
        for _, statement in indexes:
            cursor.execute(statement)


def _load_table(archive: ZipFile, model: Any, table: Table) -> None:
    # Plain SQL, since saving a model would stamp its `auto_now` fields afresh.
    name, quote = model._meta.db_table, connection.ops.quote_name
    columns, places = ", ".join(map(quote, table.columns)), ", ".join(["%s"] * len(table.columns))
    insert = f"INSERT INTO {quote(name)} ({columns}) VALUES ({places})"
    readers = [_reader(_fields(model)[column]) for column in table.columns]
    with archive.open(f"{TABLES}{name}.jsonl") as member, connection.cursor() as cursor:
        rows = (
            [
                None if value is None else read(value)
                for read, value in zip(readers, json.loads(line), strict=True)
            ]
            for line in member
        )
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            if sqlite_file():  # It writes out a full-text index after each statement.
                cursor.execute(insert + f", ({places})" * (len(batch) - 1), [*chain.from_iterable(batch)])
            else:
                cursor.executemany(insert, batch)
    if (count := model._base_manager.count()) != table.rows:
        raise CommandError(f"The backup is damaged: {name} has {count} rows, and should have {table.rows}.")


def _reader(field: Any) -> Callable[[Any], Any]:
    database = transaction.get_connection()
    if field.get_internal_type() == "JSONField" and sqlite_file():
        # SQLite compares JSON as text, so it must be spelt as Django spells it, not as PostgreSQL does.
        return lambda text: json.dumps(json.loads(text))
    if isinstance(field, PackedJSONField):
        return lambda text: packed_for(text.encode(), database)
    if isinstance(field, models.JSONField):
        return str
    plain = plain_type_of(field)
    return lambda value: (
        value if type(value) is plain else field.get_db_prep_save(field.to_python(value), database)
    )


def other_sessions() -> int:
    """How many others use this PostgreSQL database. A server on another machine, say, shows only here."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity"
            " WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()"
            " AND backend_type = 'client backend'"
        )
        return int(cursor.fetchone()[0])


def own_tables() -> list[str]:
    """Our tables in a PostgreSQL database, with those of other versions, known by their prefix."""
    ours = [app for app in apps.get_app_configs() if app.label != QUEUE_APP]
    named = {model._meta.db_table for app in ours for model in app.get_models()}
    prefixes = tuple(f"{app.label}_" for app in ours if app.models_module)
    return [
        name for name in connection.introspection.table_names() if name in named or name.startswith(prefixes)
    ]


def set_tables_aside(schema: str) -> None:
    """Move our tables to a new schema. The queue's tables stay, with the record of their migrations."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA {quote(schema)}")
        for table in own_tables():
            cursor.execute(f"ALTER TABLE {quote(table)} SET SCHEMA {quote(schema)}")
        cursor.execute(f"CREATE TABLE {quote(schema)}.django_migrations AS TABLE django_migrations")
        cursor.execute("DELETE FROM django_migrations WHERE app <> %s", [QUEUE_APP])
