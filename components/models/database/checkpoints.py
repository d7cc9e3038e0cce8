"""Moving SQLite's log into its main file, on a thread of its own.

Left to SQLite, a commit does that and waits for the disk, and all others wait in line behind it. That took a
sixth of a busy console's time. SQLite still steps in if the log grows large.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress

from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections

_CHANGED_ROWS_BETWEEN_CHECKPOINTS = 500


class Checkpoints:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="checkpoints")
        self._latest: Future[None] | None = None
        self._changed_rows = 0

    def start_if_due(self) -> None:
        """For the database thread, after a job."""
        opened = connections[DEFAULT_DB_ALIAS].connection
        changed_rows = opened.total_changes if opened else 0
        # A new connection counts from zero.
        is_due = abs(changed_rows - self._changed_rows) >= _CHANGED_ROWS_BETWEEN_CHECKPOINTS
        if is_due and (self._latest is None or self._latest.done()):
            self._changed_rows = changed_rows
            with suppress(RuntimeError):  # The process is ending.
                self._latest = self._thread.submit(self._run)

    @staticmethod
    def _run() -> None:
        # If the disk is full, the log keeps everything, and the next write reports it.
        with suppress(OperationalError), closing(connection):
            connection.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)")
