"""Browsers' logins. Like tokens they are kept as digests: a stolen database or backup signs nobody in."""

from typing import Any
from uuid import UUID

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.utils import timezone

from accounts.tokens import digest_of
from audit.services import record
from core import sql
from core.actors import Actor

_FIND = sql.Prepared("SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s")


def stored_key(cookie: str | None) -> str:
    return digest_of(cookie or "")[:40]


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        found = sql.row(_FIND, stored_key(self.session_key), timezone.now())
        if not found:
            self._session_key = None
        return self.decode(found[0]) if found else {}

    def exists(self, session_key: str) -> bool:
        return super().exists(stored_key(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        row = super().create_model_instance(data)
        row.session_key = stored_key(row.session_key)
        return row

    def save(self, must_create: bool = False) -> None:
        try:
            super().save(must_create)
        except UpdateError as error:
            # Django takes any failure here for a sign-out in another tab, and would answer 400, not 503.
            raise error.__context__ if isinstance(error.__context__, OperationalError) else error from None

    def delete(self, session_key: str | None = None) -> None:
        super().delete(stored_key(session_key or self.session_key))


def end_for(*, actor: Actor, user_id: UUID, but: str | None = None) -> None:
    """Sign a person out everywhere, `but` for the browser with that cookie. Their event streams close too."""
    theirs = _by_person().get(str(user_id), [])
    _end(actor, user_id, [key for key in theirs if key != stored_key(but)])


def end_all(*, actor: Actor) -> None:
    for user_id, keys in _by_person().items():
        _end(actor, UUID(user_id), keys)
    Session.objects.all().delete()  # Those half-way through signing in.


def _by_person() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    store = SessionStore()
    for key, data in Session.objects.values_list("pk", "session_data"):
        if user_id := store.decode(data).get(SESSION_KEY):
            found.setdefault(user_id, []).append(key)
    return found


def _end(actor: Actor, user_id: UUID, keys: list[str]) -> None:
    if keys:
        Session.objects.filter(pk__in=keys).delete()
        record(actor, "DELETE", "login", user_id, user_id=user_id, count=len(keys))
