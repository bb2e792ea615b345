"""Where django-allauth counts sign-in attempts and marks spent codes, for all workers and nodes alike.

Django's own database cache would not do. It drops live entries when full, which would let a flood
of attempts erase the count of others; and it unpickles, which would let the database run code here.
"""

from datetime import timedelta
from typing import Any

import orjson
from django.core.cache.backends.base import BaseCache
from django.db import transaction
from django.utils import timezone

from accounts.models import SignInMemo
from core import sql

_PUT = """
    INSERT INTO accounts_signinmemo (name, value, expires_at) VALUES (%s, %s, %s)
    ON CONFLICT (name) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at
"""


class SignInCache(BaseCache):
    def __init__(self, location: str, options: dict[str, Any]) -> None:
        super().__init__(options)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        memo = SignInMemo.objects.filter(name=key, expires_at__gt=timezone.now()).first()
        return orjson.loads(memo.value) if memo else default

    def set(self, key: str, value: Any, timeout: Any = 300, version: int | None = None) -> None:
        with transaction.atomic():  # On SQLite, only a transaction takes its turn in the writers' queue.
            sql.run(_PUT, *_row(key, value, timeout))

    def add(self, key: str, value: Any, timeout: Any = 300, version: int | None = None) -> bool:
        only_if_free = "WHERE accounts_signinmemo.expires_at <= %s RETURNING name"
        with transaction.atomic():
            return bool(sql.rows(f"{_PUT} {only_if_free}", *_row(key, value, timeout), timezone.now()))

    def delete(self, key: str, version: int | None = None) -> bool:
        return bool(SignInMemo.objects.filter(name=key).delete()[0])


def purge_memos() -> None:
    SignInMemo.objects.filter(expires_at__lte=timezone.now()).delete()


def _row(key: str, value: object, seconds: float) -> tuple[object, ...]:
    return key, orjson.dumps(value).decode(), timezone.now() + timedelta(seconds=seconds)
