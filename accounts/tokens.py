"""Bearer tokens: made at random, shown once, kept as digests."""

import secrets
from datetime import timedelta
from hashlib import sha256
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from accounts.models import Agent, Token
from audit.services import record
from core import sql
from core.actors import Actor
from hashee_sdk.errors import HasheeError

_LAST_USE_PRECISION = timedelta(minutes=5)
# An agent counts only while its maker does, since the maker holds its token.
_FIND = sql.Prepared("""
    SELECT t.id, t.user_id, t.agent_id, t.full_access, t.last_used_at
    FROM accounts_token t
    LEFT JOIN accounts_agent a ON a.id = t.agent_id
    JOIN accounts_user u ON u.id = COALESCE(t.user_id, a.maker_id)
    WHERE t.digest = %s AND u.is_active AND (a.id IS NULL OR a.is_active)
""")


def digest_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(token: str) -> Actor:
    found = sql.row(_FIND, digest_of(token))
    if not found:
        raise HasheeError("UNAUTHENTICATED", "This token is unknown or has ended, or its holder is disabled.")
    token_id, user_id, agent_id, full_access, last_used_at = found
    token_id, last_used_at, now = sql.as_uuid(token_id), sql.as_time(last_used_at), timezone.now()
    if not last_used_at or now - last_used_at > _LAST_USE_PRECISION:
        with transaction.atomic():  # On SQLite, only a transaction takes its turn in the writers' queue.
            sql.run("UPDATE accounts_token SET last_used_at = %s WHERE id = %s", now, token_id)
    kind: Literal["user", "agent"] = "user" if user_id else "agent"
    return Actor(kind, sql.as_uuid(user_id or agent_id), bool(full_access), credential=str(token_id))


@transaction.atomic
def create_personal_token(*, actor: Actor, user_id: UUID, name: str, full_access: bool) -> str:
    actor.require_full_access("make tokens")
    if actor.id != user_id and actor.kind != "system":
        raise HasheeError("FORBIDDEN", "Only its holder can make a personal token.")
    secret = f"hsu_{secrets.token_hex(32)}"
    token = Token.objects.create(
        digest=digest_of(secret), user_id=user_id, name=name, full_access=full_access
    )
    record(actor, "CREATE", "token", token.id, user_id=user_id, full_access=full_access)
    return secret


@transaction.atomic
def revoke_personal_token(*, actor: Actor, token_id: UUID) -> None:
    deleted, _ = Token.objects.filter(id=token_id, user_id=actor.id).delete()
    if deleted:
        record(actor, "DELETE", "token", token_id, user_id=actor.id)


def replace_agent_token(*, actor: Actor, agent: Agent) -> str:
    """End the agent's token, if it has one, and make the next. The caller has locked or just made it."""
    secret = f"hsk_{secrets.token_hex(32)}"
    Token.objects.filter(agent=agent).delete()
    token = Token.objects.create(digest=digest_of(secret), agent=agent)
    record(actor, "CREATE", "token", token.id, user_id=actor.id, agent_id=agent.id)
    return secret
