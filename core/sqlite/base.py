"""Transactions take turns.

SQLite makes a waiting writer sleep and try again, for up to 100 ms at a time, while newer ones
overtake it. Every read here writes a log row, so under load some would wait for seconds. The
queue only decides who goes next: SQLite's own lock still decides who may.
"""

import fcntl
import threading
from pathlib import Path
from typing import IO

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_threads: dict[str, threading.Lock] = {}


class DatabaseWrapper(base.DatabaseWrapper):
    _processes: IO[bytes] | None = None
    _turn: "threading.Lock | None" = None

    def _start_transaction_under_autocommit(self) -> None:
        self._take_turn()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]  # After a failure, Django rolls back.
        self._end_turn()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()
            if self._processes:
                self._processes.close()
                self._processes = None

    def _take_turn(self) -> None:
        name = str(self.settings_dict["NAME"])
        self._processes = self._processes or Path(f"{name}-queue").open("ab")  # noqa: SIM115
        turn = _threads.setdefault(name, threading.Lock())
        if not turn.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._turn = turn
        fcntl.flock(self._processes, fcntl.LOCK_EX)

    def _end_turn(self) -> None:
        if self._turn and self._processes:
            fcntl.flock(self._processes, fcntl.LOCK_UN)
            self._turn.release()
            self._turn = None
