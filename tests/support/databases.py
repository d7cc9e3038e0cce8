"""The database of a server under test: a file in its home, or a database on PostgreSQL."""

import re
import shutil
import sqlite3
import zlib
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg
from psycopg.types.string import TextLoader

from components.packing import DICTIONARY, pack, unpack

# zlib's header, with the checksum of the dictionary.
_PACKED = pack(b"")[:6]


def readable_bytes(path):
    """A file's bytes, and then what can be unpacked of each packed value in it, even of a deleted one."""
    data = path.read_bytes()
    pieces = [data]
    for found in re.finditer(re.escape(_PACKED), data):
        pieces.append(_unpacked_start(memoryview(data)[found.end() :]))
    return b"".join(pieces)


def _unpacked_start(data):
    """Up to where it is spoilt: it may go on in another page, or have been partly overwritten."""
    unpacker, text = zlib.decompressobj(-zlib.MAX_WBITS, zdict=DICTIONARY), bytearray()
    with suppress(zlib.error):
        for at in range(0, len(data), 4):
            text += unpacker.decompress(data[at : at + 4])
            if unpacker.eof:
                break
    return text


def unpacked(value):
    return unpack(value) if isinstance(value, bytes) and value.startswith(_PACKED) else value


class _Database:
    def query(self, sql, *values):
        with self._connected() as query:
            return query(sql, values)

    def tables(self):
        return [name for (name,) in self.query(self._TABLES)]

    def contents(self):
        """Each table's rows. One connection reads them all, since making it costs more than a query."""
        with self._connected() as query:
            return {name: query(f'SELECT * FROM "{name}"', ()) for (name,) in query(self._TABLES, ())}


@dataclass(frozen=True)
class SqliteDatabase(_Database):
    _TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"

    path: Path

    def create(self, template=None):
        """Returns whether it is a new copy of the template."""
        return bool(template and not self.path.exists() and shutil.copy(template.path, self.path))

    @contextmanager
    def _connected(self):
        """Packed values come as their text."""
        with closing(sqlite3.connect(self.path, timeout=20)) as connection, connection:
            connection.row_factory = lambda _, row: tuple(map(unpacked, row))
            yield lambda sql, values: connection.execute(sql, values).fetchall()


@dataclass(frozen=True)
class PostgresDatabase(_Database):
    _TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"

    url: str

    @property
    def name(self):
        return self.url.rpartition("/")[2]

    def create(self, template=None):
        """Returns whether it is a new copy of the template."""
        with psycopg.connect(self.url, dbname="postgres", autocommit=True) as connection:
            if connection.execute("SELECT FROM pg_database WHERE datname = %s", [self.name]).rowcount:
                return False
            connection.execute(
                f"CREATE DATABASE {self.name} TEMPLATE {template.name if template else 'template1'}"
            )
        return bool(template)

    @contextmanager
    def _connected(self):
        def query(sql, values):
            rows = connection.execute(sql.replace("%", "%%").replace("?", "%s"), values)
            return rows.fetchall() if rows.description else []

        with psycopg.connect(self.url) as connection:
            connection.adapters.register_loader("jsonb", TextLoader)
            yield query
