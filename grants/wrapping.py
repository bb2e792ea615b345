"""The exchange by which an owner's client wraps item keys, at approval and after every later change."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from accounts.locks import changing
from core import sql
from core.actors import Actor
from grants import approving, selectors
from grants.coverage import Reach
from grants.ledger import Ledger
from grants.models import GrantScope
from hashee_sdk import limits
from hashee_sdk.scopes import SCOPES
from vault.models import Item
from vault.selectors import last_change

_INSERT = "INSERT INTO message_grants (scope_id, item_id, change, wrap_envelope)"
_OR_REPLACE = """
    ON CONFLICT (scope_id, item_id) DO UPDATE SET change = excluded.change, wrap_envelope = excluded.wrap_envelope
"""


class Wrapped(NamedTuple):
    grant_id: UUID
    scope: str
    envelopes: dict[int, bytes]
    """By the revision that each opens."""


def exchange(
    *, actor: Actor, done: Sequence[Wrapped], only_grant: UUID | None, skip: Collection[tuple[UUID, str]]
) -> list[dict[str, Any]]:
    """Keep the wraps that a client has made, and list the headers that it should wrap next."""
    with changing(actor.id) as change:
        latest = last_change(actor.id)
        behind = selectors.live_scopes(change.now).filter(grant__user_id=actor.id, wrapped_through__lt=latest)
        behind = behind.exclude(key_box=None).exclude(one_time=True, grant__activated_at__isnull=False)
        if only_grant:
            behind = behind.filter(grant_id=only_grant)
        if not behind.exists():
            return []
        submitted = {(wrapped.grant_id, wrapped.scope): wrapped.envelopes for wrapped in done}
        # A reader must see a scope's wraps and its `wrapped_through` move together.
        moving = behind.filter(
            Q(grant_id__in={grant_id for grant_id, _ in submitted}) | Q(grant__activated_at=None)
        )
        ledgers = [
            Ledger.lock(grant_id) for grant_id in sorted(set(moving.values_list("grant_id", flat=True)))
        ]
        behind.filter(_untouched(actor.id)).update(wrapped_through=latest)
        scopes = list(behind.select_related("grant"))
        for scope in scopes:
            if envelopes := submitted.get((scope.grant_id, scope.scope)):
                _keep(scope, envelopes)
        work = _next_work([scope for scope in scopes if (scope.grant_id, scope.scope) not in skip], latest)
        for ledger in filter(None, ledgers):
            approving.settle(actor, ledger)
        return work


def _untouched(owner_id: UUID) -> Q:
    """Scopes whose collection, or whose agent's sessions, have not changed: most of them, after most writes."""
    changed = Item.objects.filter(owner_id=owner_id, change__gt=OuterRef("wrapped_through"))
    untouched = Q()
    for scope in filter(lambda scope: scope.collection, SCOPES.values()):
        own = {"agent_id": OuterRef("grant__agent_id")} if scope.own_sessions_only else {}
        untouched |= Q(~Exists(changed.filter(collection=scope.collection or "", **own)), scope=scope.id)
    return untouched


def _keep(scope: GrantScope, envelopes: dict[int, bytes]) -> None:
    """Advance over an unbroken run only, so that whatever a client left out stays pending."""
    rows = []
    for item_id, revision in Reach.of(scope).next_items(
        scope.wrapped_through, len(envelopes), "i.id, i.change"
    ):
        if revision not in envelopes:
            break
        rows.append((scope.id, item_id, revision, envelopes[revision]))
    if rows:
        sql.insert_many(_INSERT, rows, _OR_REPLACE)
        scope.wrapped_through = rows[-1][2]
        scope.save(update_fields=["wrapped_through"])


def _next_work(scopes: list[GrantScope], latest: int) -> list[dict[str, Any]]:
    work, caught_up, room = [], [], limits.WRAP_BATCH
    for scope in scopes:
        headers = Reach.of(scope).next_items(scope.wrapped_through, room, "i.change, i.header")
        if not headers:
            caught_up.append(scope.id)
            continue
        grant = scope.grant
        consent = {"statement": grant.statement, "signature": grant.signature}
        work.append({"grant_id": grant.id, "scope": scope.scope, **consent, "headers": headers})
        if not (room := room - len(headers)):
            break
    GrantScope.objects.filter(id__in=caught_up).update(wrapped_through=latest)
    return work
