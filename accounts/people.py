"""Changes to people's accounts."""

from typing import Literal
from uuid import UUID

from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.locks import changing
from accounts.models import User
from audit.models import AuditLog
from audit.services import record
from core.actors import Actor
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.keys import PublicKeys

Role = Literal["member", "auditor", "admin"]


@transaction.atomic
def create_user(
    *, actor: Actor, username: str, password: str | None, admin: bool = False, auditor: bool = False
) -> User:
    require_admin(actor)
    user = User(username=username, is_superuser=admin, is_staff=admin or auditor)
    user.set_password(password)
    # Signing in ignores letter case, so names must differ by more.
    if User.objects.filter(username__iexact=username).exists():
        raise HasheeError("CONFLICT", f"The name {username} is taken.")
    try:
        user.full_clean()
    except ValidationError as error:
        raise HasheeError("INVALID_REQUEST", f"username: {error.messages[0]}") from None
    user.save()
    if auditor:
        user.groups.add(Group.objects.get(name="Auditors"))
    record(actor, "CREATE", "user", user.id, user_id=user.id, admin=admin, auditor=auditor)
    return user


def enrol_keys(*, actor: Actor, keys: PublicKeys) -> None:
    """Keys are enrolled once. Only resetting the vault makes room for others."""
    with changing(actor.id) as change:
        if change.owner.keys == keys:
            return
        if change.owner.keys:
            raise HasheeError("KEY_INVALID", "That is not this account's vault key.")
        # Else a program that still holds a leaked key would enrol it again, before its owner makes the next.
        resets = AuditLog.objects.filter(user_id=actor.id, object_type="vault", action="DELETE")
        if resets.filter(metadata__fingerprint=keys.fingerprint(str(actor.id))).exists():
            raise HasheeError("KEY_INVALID", "That vault key was retired by a reset. Use the new one.")
        User.objects.filter(id=actor.id).update(box_key=keys.box, sign_key=keys.sign)
        record(actor, "CREATE", "vault", actor.id, user_id=actor.id)


def update_public_profile(*, actor: Actor, display_name: str, bio: str) -> None:
    User.objects.filter(id=actor.id).update(display_name=display_name, bio=bio)


def set_user_active(*, actor: Actor, user_id: UUID, active: bool) -> None:
    """Until they are enabled, a person cannot sign in, and their grants, links and own agents do nothing."""
    require_admin(actor)
    if user_id == actor.id:
        raise HasheeError("FORBIDDEN", "You cannot disable your own account.")
    with changing(user_id) as change:
        if change.owner.is_active != active:
            User.objects.filter(id=user_id).update(is_active=active)
            record(actor, "UPDATE", "user", user_id, user_id=user_id, active=active)


def set_role(*, actor: Actor, user_id: UUID, role: Role) -> None:
    require_admin(actor)
    if user_id == actor.id:
        raise HasheeError("FORBIDDEN", "You cannot change your own role.")
    with changing(user_id) as change:
        flags = {"is_staff": role != "member", "is_superuser": role == "admin"}
        if User.objects.filter(id=user_id).exclude(**flags).update(**flags):
            change.owner.groups.set(Group.objects.filter(name="Auditors") if role == "auditor" else [])
            record(actor, "UPDATE", "user", user_id, user_id=user_id, role=role)


def require_admin(actor: Actor) -> None:
    if not actor.is_admin:
        raise HasheeError("FORBIDDEN", "Only an admin can do this.")
