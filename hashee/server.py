"""Starts Granian."""

import copy
import gc
import multiprocessing
import os
import resource
import socket
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.urls import get_resolver
from granian.constants import HTTPModes, Interfaces, RuntimeModes
from granian.log import LogLevels
from granian.server import Server
from granian.server.mp import WorkerProcess

from hashee import startup
from hashee.processes import end_with_parent

_SHUTDOWN_PATIENCE_S = 4
_OPEN_CONNECTIONS = 50_000
"""For each worker. Every connected agent holds one."""
_UNUSED_BY_DRF = ("django.contrib.postgres", "markdown", "pygments", "requests", "yaml")


def prepare() -> None:
    _load_drf_lean()
    _require_free_port()
    _migrate_apart()
    startup.require_fit_database()


def run(on_start: Callable[[], None]) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2**20), most_files))
    if sys.platform == "linux":
        # Forked workers share what is loaded here, and answer at once; spawned ones would each load it again.
        WorkerProcess._spawn_method = "fork"
        get_resolver().reverse_dict  # noqa: B018
    server = Server(
        "hashee.asgi:Application",
        factory=True,
        address=_address()[4][0],
        port=settings.HASHEE_PORT,
        interface=Interfaces.ASGI,
        workers=settings.HASHEE_WORKERS,
        runtime_mode=RuntimeModes.st,
        http=HTTPModes.http1,
        websockets=False,
        backlog=4096,
        backpressure=_OPEN_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=_SHUTDOWN_PATIENCE_S,
        log_dictconfig=copy.deepcopy(settings.LOGGING),
        log_level=LogLevels.error,
    )
    on_start()
    connections.close_all()  # A connection must not cross a fork.
    gc.freeze()
    gc.set_threshold(20_000)  # A page of rows would otherwise set off a collection by itself.
    server.serve()


def _migrate_apart() -> None:
    """Migrating leaves memory behind that every forked worker would carry."""
    if sys.platform != "linux":
        startup.migrate()
        return
    connections.close_all()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), end_with_parent) as child:
        child.submit(startup.migrate).result()


def _load_drf_lean() -> None:
    """DRF imports whichever of its optional companions are installed, and every process would carry them."""
    hidden: dict[str, Any] = {name: None for name in _UNUSED_BY_DRF if name not in sys.modules}
    sys.modules.update(hidden)
    try:
        import rest_framework.compat  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]


def _address() -> Any:
    return socket.getaddrinfo(settings.HASHEE_HOST, settings.HASHEE_PORT, type=socket.SOCK_STREAM)[0]


def _require_free_port() -> None:
    """Granian binds with SO_REUSEPORT, and so would share a taken port with another Hashee, silently."""
    try:
        family, _, _, _, address = _address()
        socket.create_server(address, family=family).close()
    except OSError as error:
        where = f"{settings.HASHEE_HOST}:{settings.HASHEE_PORT}"
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ImproperlyConfigured(
            f"Cannot listen on {where}: {reason}. Set HASHEE_PORT or HASHEE_HOST."
        ) from None
