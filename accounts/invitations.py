"""Links that make one account each: made at random, shown once, kept as digests."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts import people
from accounts.models import Invitation, User
from accounts.tokens import digest_of
from audit.services import record
from core import sql
from core.actors import SYSTEM, Actor
from hashee_sdk.errors import HasheeError

VALID_DAYS = 7
_LOCK = int.from_bytes(b"invite")


@transaction.atomic
def invite(*, actor: Actor, days: int = VALID_DAYS) -> str:
    """Give back the link's path."""
    people.require_admin(actor)
    return _create(actor, days, makes_admin=False)


def invite_first_admin() -> str | None:
    """While there is no admin, the path of a link that makes one. It replaces any earlier such link."""
    if _has_admin():
        return None
    with _one_at_a_time():
        _end(SYSTEM, Invitation.objects.filter(makes_admin=True))
        return _create(SYSTEM, VALID_DAYS, makes_admin=True)


def usable(digest: str) -> Invitation | None:
    invitation = Invitation.objects.filter(digest=digest, expires_at__gt=timezone.now()).first()
    return None if invitation and invitation.makes_admin and _has_admin() else invitation


def accept(*, digest: str, username: str, password: str | None) -> User:
    """Spend the invitation on a new account. If that is refused, the link still works."""
    with _one_at_a_time():
        if not (invitation := usable(digest)):
            raise HasheeError("NOT_FOUND", "This invitation has been used, or has ended.")
        user = people.create_user(
            actor=SYSTEM, username=username, password=password, admin=invitation.makes_admin
        )
        record(Actor("user", user.id), "UPDATE", "invitation", invitation.pk, user_id=user.id, used=True)
        invitation.delete()
        return user


def admit(*, username: str) -> User:
    """An account without a link or a password, for someone whom the sign-in provider vouches for."""
    with _one_at_a_time():
        return people.create_user(actor=SYSTEM, username=username, password=None)


def revoke(*, actor: Actor, invitation_id: int) -> None:
    people.require_admin(actor)
    with _one_at_a_time():
        _end(actor, Invitation.objects.filter(pk=invitation_id))


def revoke_all(*, actor: Actor) -> None:
    people.require_admin(actor)
    with _one_at_a_time():
        _end(actor, Invitation.objects.all())


def _create(actor: Actor, days: int, *, makes_admin: bool) -> str:
    token, expires_at = secrets.token_hex(32), timezone.now() + timedelta(days=days)
    made = Invitation.objects.create(digest=digest_of(token), makes_admin=makes_admin, expires_at=expires_at)
    record(actor, "CREATE", "invitation", made.pk, admin=makes_admin, expires_at=expires_at)
    return reverse("invitation", args=[token])


def _end(actor: Actor, invitations: QuerySet[Invitation]) -> None:
    for invitation in invitations:
        record(actor, "DELETE", "invitation", invitation.pk)
        invitation.delete()


def _has_admin() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Else two people could spend one link, or two nodes each leave a link for the first admin."""
    with transaction.atomic():
        if connection.vendor == "postgresql":  # SQLite has only one writer.
            sql.run("SELECT pg_advisory_xact_lock(%s)", _LOCK)
        yield
