"""Codes from an authenticator app (TOTP), and recovery codes. django-allauth checks them."""

from uuid import UUID

from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP

from accounts.locks import Change, changing
from audit.services import record
from core.actors import Actor
from hashee_sdk.errors import HasheeError


def is_on(user_id: UUID) -> bool:
    return bool(Authenticator.objects.filter(user_id=user_id, type=Authenticator.Type.TOTP).exists())


def codes_left(user_id: UUID) -> int:
    codes = Authenticator.objects.filter(user_id=user_id, type=Authenticator.Type.RECOVERY_CODES).first()
    return len(RecoveryCodes(codes).get_unused_codes()) if codes else 0


def turn_on(*, actor: Actor, secret: str) -> list[str]:
    """Give back the recovery codes."""
    with changing(actor.id) as change:
        if is_on(actor.id):
            raise HasheeError("CONFLICT", "Two-step sign-in is on already.")
        TOTP.activate(change.owner, secret)
        record(actor, "CREATE", "second_factor", actor.id, user_id=actor.id)
        return _new_codes(change)


def renew_recovery_codes(*, actor: Actor) -> list[str]:
    with changing(actor.id) as change:
        if not is_on(actor.id):
            raise HasheeError("CONFLICT", "Two-step sign-in is off.")
        record(actor, "UPDATE", "recovery_codes", actor.id, user_id=actor.id)
        return _new_codes(change)


def turn_off(*, actor: Actor) -> None:
    with changing(actor.id):
        if Authenticator.objects.filter(user_id=actor.id).delete()[0]:
            record(actor, "DELETE", "second_factor", actor.id, user_id=actor.id)


def _new_codes(change: Change) -> list[str]:
    Authenticator.objects.filter(user=change.owner, type=Authenticator.Type.RECOVERY_CODES).delete()
    return list(RecoveryCodes.activate(change.owner).get_unused_codes())
