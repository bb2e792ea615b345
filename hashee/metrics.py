"""Prometheus metrics, added up over a node's workers. Without HASHEE_METRICS_TOKEN none of this runs.

A label never holds a path, an id or a token: routes are the patterns of the URL table.
"""

import atexit
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import MiddlewareNotUsed
from django.db import Error
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from audit import tree
from audit.models import Queued
from core.middleware import method_of
from hashee_sdk.errors import HasheeError

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS_S = (0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


class _Instruments(NamedTuple):
    requests: Any
    streams: Any
    job_failures: Any


def share_between_workers() -> None:
    """Make the folder through which workers' counts meet. Call it before they start."""
    if not settings.HASHEE_METRICS_TOKEN:
        return
    # In memory where possible: writing to a mapped file on a full disk would kill the worker.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # noqa: S108
    folder = os.environ[_FOLDER] = tempfile.mkdtemp(prefix="hashee-metrics-", dir=memory)
    owner = os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # Not a forked worker.
            shutil.rmtree(folder, ignore_errors=True)


class MetricsMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        if not settings.HASHEE_METRICS_TOKEN:
            raise MiddlewareNotUsed
        self.get_response = get_response
        self._series = cache(_instruments().requests.labels)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = self.get_response(request)
        route = request.resolver_match.route if request.resolver_match else "other"
        self._series(method_of(request), route, response.status_code).observe(time.perf_counter() - started)
        return response


def note_streams(count: int) -> None:
    if settings.HASHEE_METRICS_TOKEN:
        _instruments().streams.set(count)


def note_failure(job: str) -> None:
    if settings.HASHEE_METRICS_TOKEN:
        _instruments().job_failures.labels(job).inc()


@login_not_required
@require_safe
def view(request: HttpRequest) -> HttpResponse:
    if not settings.HASHEE_METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.HASHEE_METRICS_TOKEN}"
    ):
        raise HasheeError("UNAUTHENTICATED", "Send HASHEE_METRICS_TOKEN as `Authorization: Bearer`.")
    import prometheus_client as prometheus
    from prometheus_client import multiprocess

    registry = prometheus.CollectorRegistry()
    if folder := os.environ.get(_FOLDER):
        _forget_dead_workers(Path(folder))
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(prometheus.REGISTRY)
    registry.register(_Database())
    return HttpResponse(prometheus.generate_latest(registry), content_type=prometheus.CONTENT_TYPE_LATEST)


class _Database:
    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import GaugeMetricFamily as Gauge

        try:
            # In this order, a row that is sealed meanwhile does not go missing from both.
            waiting, sealed = Queued.objects.count(), tree.stored_size()
        except Error:
            yield Gauge("hashee_database_up", "Whether the database answers.", 0)
            return
        yield Gauge("hashee_database_up", "Whether the database answers.", 1)
        yield Gauge("hashee_log_rows_sealed", "Log rows in the Merkle tree.", sealed)
        yield Gauge("hashee_log_rows_unsealed", "Log rows that wait to be sealed.", waiting)


@cache
def _instruments() -> _Instruments:
    # The library decides at import whether it shares its counts.
    from prometheus_client import Counter, Gauge, Histogram

    labels = ["method", "route", "status"]
    return _Instruments(
        Histogram("hashee_request_seconds", "Time taken to answer.", labels, buckets=_BUCKETS_S),
        Gauge("hashee_event_streams", "Open event streams.", multiprocess_mode="livesum"),
        Counter("hashee_housekeeping_failures", "Runs of a housekeeping job that failed.", ["job"]),
    )


def _forget_dead_workers(folder: Path) -> None:
    for file in folder.glob("gauge_livesum_*.db"):
        try:
            os.kill(int(file.stem.rpartition("_")[2]), 0)
        except ProcessLookupError:
            file.unlink(missing_ok=True)
