"""Work that no access decision waits for. Every worker of every node runs it; each job is safe at once."""

import logging
import random
import threading
import time
from collections.abc import Callable

from django.contrib.sessions.backends.db import SessionStore
from django.db import connection

from accounts.cache import purge_memos
from audit.sealing import seal_pending
from core import ratelimit
from events import services as events
from grants import asking, ending, paging
from hashee import metrics
from portal.streams import hub
from shares.services import purge_expired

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
    paging.forget_old_pages: 5,
    truncate_wal: 30,
    ratelimit.purge: 60,
    purge_expired: 60,
    purge_memos: 60,
    events.purge: 600,
    SessionStore.clear_expired: 3600,
}
"""Each with the seconds between its runs."""


def start() -> None:
    threading.Thread(target=_loop, name="housekeeping", daemon=True).start()


def _loop() -> None:
    last_run = dict.fromkeys(JOBS, time.monotonic())
    failing: set[Callable[[], object]] = set()
    while True:
        time.sleep(TICK_S * random.uniform(0.8, 1.2))  # noqa: S311 (keeps workers out of step)
        metrics.note_streams(len(hub.streams()))
        for job, interval in JOBS.items():
            if time.monotonic() - last_run[job] >= interval:
                last_run[job] = time.monotonic()
                try:
                    job()
                    failing.discard(job)
                except Exception:
                    name = f"{job.__module__}.{job.__name__}"
                    metrics.note_failure(name)
                    if job not in failing:  # An outage is logged once, not several times a second.
                        logger.exception("Housekeeping failed in %s", name)
                    failing.add(job)
                    connection.close()
