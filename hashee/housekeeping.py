"""Work that no access decision waits for. Every worker of every node runs it; each job is safe at once."""

import logging
import random
import threading
import time
from collections.abc import Callable

from django.contrib.sessions.backends.db import SessionStore
from django.db import connection

from audit.sealing import seal_pending
from core import ratelimit
from events import services as events
from grants import asking, ending

logger = logging.getLogger(__name__)

TICK_S = 0.5


def truncate_wal() -> None:
    """SQLite's write-ahead log would otherwise keep old copies of erased ciphertext and keys."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [(patience,)] = cursor.execute("PRAGMA busy_timeout").fetchall()
            cursor.execute("PRAGMA busy_timeout = 50")  # Writers wait for as long as this does.
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            cursor.execute(f"PRAGMA busy_timeout = {patience}")


JOBS: dict[Callable[[], object], float] = {
    seal_pending: 0,
    ending.expire_due: 1,
    asking.lapse_due: 1,
    ending.purge_wraps: 2,
    truncate_wal: 30,
    ratelimit.purge: 60,
    events.purge: 600,
    SessionStore.clear_expired: 3600,
}
"""Each with the seconds between its runs."""


def start() -> None:
    threading.Thread(target=_loop, name="housekeeping", daemon=True).start()


def _loop() -> None:
    last_run = dict.fromkeys(JOBS, time.monotonic())
    while True:
        time.sleep(TICK_S * random.uniform(0.8, 1.2))  # noqa: S311 (keeps workers out of step)
        for job, interval in JOBS.items():
            if time.monotonic() - last_run[job] >= interval:
                last_run[job] = time.monotonic()
                try:
                    job()
                except Exception:
                    logger.exception("Housekeeping failed in %s", job.__name__)
                    connection.close()
