"""Changing and resetting a password. Neither touches the vault, whose key has nothing to do with it."""

import secrets
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.hashers import make_password
from django.urls import reverse
from django.utils import timezone

from accounts import logins, people, second_factor
from accounts.locks import Change, changing
from accounts.models import ResetLink
from accounts.tokens import digest_of
from audit.services import record
from core.actors import ANONYMOUS, Actor
from hashee_sdk.errors import HasheeError

LINK_LASTS = timedelta(hours=24)
MAILED_LINK_LASTS = timedelta(hours=1)


def change_password(*, actor: Actor, password: str, own_login: str | None) -> None:
    """The caller has checked who is asking. Every other browser is signed out."""
    actor.require_full_access("change the password")
    hashed = make_password(password)  # Slow on purpose, and so done before the lock is taken.
    with changing(actor.id) as change:
        _set(change, actor, hashed, own_login)


def reset_link(*, actor: Actor, user_id: UUID, drop_second_factor: bool = False) -> str:
    """For an admin to hand over. Gives back the link's path; the person's earlier link ends."""
    people.require_admin(actor)
    return _new_link(actor, user_id, LINK_LASTS, drop_second_factor)


def link_to_mail(user_id: UUID) -> str:
    return _new_link(ANONYMOUS, user_id, MAILED_LINK_LASTS, drop_second_factor=False)


def usable(digest: str) -> ResetLink | None:
    live = ResetLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    return live.select_related("user").filter(digest=digest).first()


def reset_password(*, link: ResetLink, password: str) -> None:
    hashed, actor = make_password(password), Actor("user", link.user_id)
    with changing(link.user_id) as change:
        if not usable(link.digest):
            raise HasheeError("NOT_FOUND", "This link has been used, or has ended.")
        _set(change, actor, hashed, None, by_link=True)
        if link.drops_second_factor:
            second_factor.turn_off(actor=actor)


def revoke_all_links(*, actor: Actor) -> None:
    people.require_admin(actor)
    for link in ResetLink.objects.all():
        record(actor, "DELETE", "password.link", link.user_id, user_id=link.user_id)
        link.delete()


def _new_link(actor: Actor, user_id: UUID, lasts: timedelta, drop_second_factor: bool) -> str:
    token = secrets.token_hex(32)
    with changing(user_id) as change:
        # Anyone can ask for a mail, and must not be able to end an admin's link by that.
        terms = {"expires_at": change.now + lasts, "drops_second_factor": drop_second_factor}
        ResetLink.objects.update_or_create(
            user=change.owner, mailed=actor is ANONYMOUS, defaults={"digest": digest_of(token), **terms}
        )
        record(actor, "CREATE", "password.link", user_id, user_id=user_id, **terms)
    return reverse("reset_password", args=[token])


def _set(change: Change, actor: Actor, hashed: str, own_login: str | None, by_link: bool = False) -> None:
    change.owner.password = hashed
    change.owner.save(update_fields=["password"])
    ResetLink.objects.filter(user=change.owner).delete()
    record(actor, "UPDATE", "password", actor.id, user_id=actor.id, by_link=by_link)
    logins.end_for(actor=actor, user_id=actor.id, but=own_login)
