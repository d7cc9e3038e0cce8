"""SQL for the few statements that every turn runs. All of it is for the database thread.

The ORM builds each query anew. Measured on SQLite, reading a row through it takes ten times the CPU or more,
and updating one three times. Here the text is built once, and all but plain values go through their fields.
No signals are sent, and `save` is not called.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Field, Model

Row = TypeVar("Row", bound=Model)
_Fields = tuple["Field[Any, Any]", ...]
_Written = list[tuple["Field[Any, Any]", type | None]]
"""Each field, with the type of the values that need not go through it."""
_PLAIN_TYPES: dict[type, type] = {
    models.BigAutoField: int,
    models.BigIntegerField: int,
    models.BooleanField: bool,
    models.CharField: str,
    models.DateTimeField: datetime,
    models.FloatField: float,
    models.PositiveBigIntegerField: int,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.TextField: str,
}


def table(model: type[Model]) -> str:
    return f'"{model._meta.db_table}"'


def execute(sql: str, *values: Any) -> int:
    """Returns how many rows it changed."""
    return _run(_connection(), sql, values)[0]


def fetch(sql: str, *values: Any) -> list[tuple[Any, ...]]:
    return _run(_connection(), sql, values)[1]


def _connection() -> Any:
    return connections[DEFAULT_DB_ALIAS]


def _run(connection: Any, sql: str, values: Sequence[Any]) -> tuple[int, list[tuple[Any, ...]]]:
    """It goes straight to the driver, since Django's cursor costs more than most of these statements."""
    connection.validate_no_broken_transaction()
    if connection.connection is None:
        connection.ensure_connection()
    with connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            cursor = connection.connection.execute(_for_sqlite(sql), values)
            rows = cursor.fetchall()
        else:
            # This cursor sends the values apart. Django's would first write each into the statement.
            cursor = connection.Database.Cursor(connection.connection).execute(sql, values)
            rows = [] if cursor.rownumber is None else cursor.fetchall()
    return cursor.rowcount, rows


@lru_cache(256)
def _for_sqlite(sql: str) -> str:
    return "%".join(part.replace("%s", "?") for part in sql.split("%%"))


def marks(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values))


def moment(value: datetime) -> Any:
    """A time as a statement's value."""
    return _stored_moment(_connection(), value)


def _stored_moment(connection: Any, value: datetime) -> Any:
    if connection.vendor == "sqlite" and value.tzinfo is UTC:  # As nearly all are.
        return str(value).removesuffix("+00:00")
    return connection.ops.adapt_datetimefield_value(value)


def select(model: type[Row], where: str, *values: Any) -> list[Row]:
    """`where` may go on with ORDER BY and LIMIT."""
    connection, (columns, converters) = _connection(), _reading(model)
    _, fetched = _run(connection, f"SELECT {columns} FROM {table(model)} WHERE {where}", values)
    rows = [list(row) for row in fetched]
    for row in rows:
        for position, convert, column in converters:
            if row[position] is not None:
                row[position] = convert(row[position], column, connection)
    return [model.from_db(DEFAULT_DB_ALIAS, (), row) for row in rows]


def insert(row: Model, on_conflict: str = "") -> bool:
    """`on_conflict` is the rest of that clause, such as DO NOTHING. False if nothing was written."""
    written, keys = _write(row, *_inserting(type(row), on_conflict))
    if keys:
        row.pk = keys[0][0]
    row._state.adding, row._state.db = not written, DEFAULT_DB_ALIAS
    return bool(written)


def update(row: Model, *names: str) -> bool:
    """Store these fields, or all of them. False if the row is gone."""
    return bool(_write(row, *_updating(type(row), names))[0])


def _write(row: Model, sql: str, fields: _Written) -> tuple[int, list[tuple[Any, ...]]]:
    connection, values = _connection(), []
    for field, plain_type in fields:
        value = getattr(row, field.attname)
        if value is None:
            pass
        elif plain_type is datetime and type(value) is datetime:
            value = _stored_moment(connection, value)
        elif type(value) is not plain_type:
            value = field.get_db_prep_save(value, connection)
        values.append(value)
    return _run(connection, sql, values)


def plain_type_of(field: "Field[Any, Any]") -> type | None:
    """The type of the values that the field would only take time to hand back."""
    return _PLAIN_TYPES.get(type(getattr(field, "target_field", field)))


def _written(fields: _Fields) -> _Written:
    return [(field, plain_type_of(field)) for field in fields]


def _columns(fields: _Fields, after_each: str = "") -> str:
    return ", ".join(f'"{field.column}"{after_each}' for field in fields)


@cache
def _reading(model: type[Model]) -> tuple[str, list[tuple[int, Callable[..., Any], Any]]]:
    connection, fields = _connection(), tuple(model._meta.concrete_fields)
    converters = [
        (position, convert, column)
        for position, column in enumerate(field.get_col(model._meta.db_table) for field in fields)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
    return _columns(fields), converters


@cache
def _inserting(model: type[Model], on_conflict: str) -> tuple[str, _Written]:
    meta = model._meta
    fields = tuple(field for field in meta.concrete_fields if field is not meta.auto_field)
    sql = f"INSERT INTO {table(model)} ({_columns(fields)}) VALUES ({marks(fields)})"
    if on_conflict:
        sql += f" ON CONFLICT {on_conflict}"
    if meta.auto_field:
        sql += f' RETURNING "{meta.pk.column}"'
    return sql, _written(fields)


@cache
def _updating(model: type[Model], names: tuple[str, ...]) -> tuple[str, _Written]:
    meta = model._meta
    fields = tuple(f for f in meta.concrete_fields if (f.attname in names if names else f is not meta.pk))
    sql = f'UPDATE {table(model)} SET {_columns(fields, " = %s")} WHERE "{meta.pk.column}" = %s'
    return sql, _written((*fields, meta.pk))
