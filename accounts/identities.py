"""Which account an identity at the OpenID Connect provider signs in to. Never matched by name or address."""

from uuid import UUID

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from accounts import invitations
from accounts.locks import changing
from accounts.models import User
from accounts.tokens import digest_of
from audit.services import record
from core.actors import Actor
from hashee_sdk.errors import HasheeError


def user_with(subject: str) -> User | None:
    identity = _identities().filter(uid=subject).select_related("user").first()
    return identity.user if identity else None


def is_linked(user_id: UUID) -> bool:
    return _identities().filter(user_id=user_id).exists()


def link(*, actor: Actor, subject: str) -> None:
    try:
        with changing(actor.id):
            _identities().filter(user_id=actor.id).delete()
            SocialAccount.objects.create(user_id=actor.id, provider=_provider(), uid=subject)
            record(actor, "CREATE", "identity", actor.id, user_id=actor.id)
    except IntegrityError:
        raise HasheeError("CONFLICT", "That identity signs in to another account.") from None


def unlink(*, actor: Actor) -> None:
    with changing(actor.id) as change:
        if not change.owner.has_usable_password():
            raise HasheeError("CONFLICT", "Set a password first, or you could not sign in.")
        if _identities().filter(user_id=actor.id).delete()[0]:
            record(actor, "DELETE", "identity", actor.id, user_id=actor.id)


def may_sign_up(invitation_digest: str) -> bool:
    return settings.HASHEE_OIDC_SIGN_UP or bool(invitations.usable(invitation_digest))


@transaction.atomic
def sign_up(*, subject: str, username: str, invitation_digest: str) -> User:
    if invitation_digest or not settings.HASHEE_OIDC_SIGN_UP:
        user = invitations.accept(digest=invitation_digest, username=username, password=None)
    else:
        user = invitations.admit(username=username)
    link(actor=Actor("user", user.id), subject=subject)
    return user


def _provider() -> str:
    """A subject is unique only at its issuer: after a change of provider, the old links must mean nothing."""
    return digest_of(settings.HASHEE_OIDC_ISSUER)


def _identities() -> QuerySet[SocialAccount]:
    found: QuerySet[SocialAccount] = SocialAccount.objects.filter(provider=_provider())
    return found
