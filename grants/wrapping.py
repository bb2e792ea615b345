"""The exchange by which an owner's client wraps item keys, at approval and after every later change."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Max

from accounts.locks import Change, changing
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
        scopes = list(behind.select_related("grant"))
        submitted = {(wrapped.grant_id, wrapped.scope): wrapped.envelopes for wrapped in done}
        # A reader must see a scope's wraps and its `wrapped_through` move together.
        changed = {
            s.grant_id for s in scopes if (s.grant_id, s.scope) in submitted or not s.grant.activated_at
        }
        ledgers = [Ledger.lock(grant_id) for grant_id in sorted(changed)]
        for scope in scopes:
            if envelopes := submitted.get((scope.grant_id, scope.scope)):
                _keep(scope, envelopes)
        work = _next_work(
            change, [scope for scope in scopes if (scope.grant_id, scope.scope) not in skip], latest
        )
        for ledger in filter(None, ledgers):
            approving.settle(actor, ledger)
        return work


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


def _next_work(change: Change, scopes: list[GrantScope], latest: int) -> list[dict[str, Any]]:
    items = Item.objects.filter(owner=change.owner)
    last_in = {
        collection: items.filter(collection=collection).aggregate(last=Max("change"))["last"] or 0
        for collection in {SCOPES[scope.scope].collection for scope in scopes}
    }
    work, caught_up, room = [], [], limits.WRAP_BATCH
    for scope in scopes:
        headers = []
        if scope.wrapped_through < last_in[SCOPES[scope.scope].collection]:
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
