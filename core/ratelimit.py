"""A limit on requests a minute that holds across workers and nodes.

A process leases part of a caller's allowance from the database and spends it locally, so
that the limit costs one write for many requests, and is never exceeded.
"""

import threading
import time
from collections import Counter
from ipaddress import IPv6Address, ip_address

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest

from core import sql
from core.actors import ANONYMOUS, Actor
from core.models import RateWindow
from hashee_sdk.errors import HasheeError

_LEASES_IN_A_MINUTE = 50
_LEASE = sql.Prepared("""
    INSERT INTO core_ratewindow (minute, caller, leased) VALUES (%s, %s, %s)
    ON CONFLICT (minute, caller) DO UPDATE SET leased = core_ratewindow.leased + excluded.leased
    RETURNING leased
""")


class _Minute:
    def __init__(self, number: int) -> None:
        self.number = number
        self.unspent: Counter[str] = Counter()
        self.exhausted: set[str] = set()


_lock = threading.Lock()
_current = _Minute(0)


def spend(request: HttpRequest, actor: Actor) -> None:
    """Count one request, or refuse it. Callers without a login are told apart by address."""
    if limit := settings.HASHEE_RATE_LIMIT:
        caller = client_address(request) if actor is ANONYMOUS else actor.id.hex
        minute, second = divmod(int(time.time()), 60)
        if not _take(caller, minute, limit):
            raise HasheeError("RATE_LIMITED", f"At most {limit} requests a minute.", retry_after=60 - second)


def client_address(request: HttpRequest) -> str:
    """The address that the outermost of our own proxies saw; anything before it is the client's claim."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    hops = [hop.strip() for hop in hops if hop.strip()] or [""]
    text: str = hops[max(len(hops) - 1 - settings.HASHEE_PROXIES, 0)]
    try:
        address = ip_address(text)
    except ValueError:
        return text[:64]
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64 to choose from.
        return str(address.ipv4_mapped or IPv6Address(int(address) >> 64 << 64))
    return text


def purge() -> None:
    RateWindow.objects.filter(minute__lt=int(time.time()) // 60 - 1).delete()


def _take(caller: str, minute: int, limit: int) -> bool:
    global _current
    with _lock:
        if _current.number != minute:
            _current = _Minute(minute)
        window = _current
        if window.unspent[caller]:
            window.unspent[caller] -= 1
            return True
        if caller in window.exhausted:
            return False
    asked = max(limit // _LEASES_IN_A_MINUTE, 1)
    with transaction.atomic():  # On SQLite, only a transaction takes its turn in the writers' queue.
        [(leased,)] = sql.rows(_LEASE, minute, caller, asked)
    granted = min(asked, limit - (leased - asked))
    with _lock:
        if granted <= 0:
            window.exhausted.add(caller)
            return False
        window.unspent[caller] += granted - 1
        return True
