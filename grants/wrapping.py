"""The exchange by which an owner's client wraps item keys, at approval and after every later change."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q

from accounts.locks import changing
from core import sql
from core.actors import Actor
from grants import approving, selectors
from grants.coverage import Reach
from grants.ledger import Ledger
from grants.models import GrantScope
from hashee_sdk import limits
from hashee_sdk.scopes import SCOPES
from vault.selectors import last_change

_INSERT = "INSERT INTO message_grants (scope_id, item_id, change, wrap_envelope)"
_OR_REPLACE = """
    ON CONFLICT (scope_id, item_id) DO UPDATE SET change = excluded.change, wrap_envelope = excluded.wrap_envelope
"""
_COLLECTION = " ".join(
    f"WHEN '{each.id}' THEN '{each.collection}'" for each in SCOPES.values() if each.collection
)
_OWN_SESSIONS = ", ".join(f"'{each.id}'" for each in SCOPES.values() if each.own_sessions_only)
# Not NOT EXISTS, which PostgreSQL would turn into a join with all the owner's items.
_PASS_UNTOUCHED = f"""
    UPDATE grants_grantscope AS s SET wrapped_through = %s WHERE s.id IN ({{ids}}) AND (
        SELECT i.change FROM vault_item i
        WHERE i.owner_id = %s AND i.collection = CASE s.scope {_COLLECTION} END AND i.change > s.wrapped_through AND (
            s.scope NOT IN ({_OWN_SESSIONS}) OR i.agent_id = (SELECT agent_id FROM grants_grant WHERE id = s.grant_id)
        )
        ORDER BY i.change LIMIT 1
    ) IS NULL RETURNING id
"""  # noqa: S608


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
        live = selectors.live_scopes(change.now).filter(grant__user_id=actor.id, wrapped_through__lt=latest)
        live = live.filter(Q(one_time=False) | Q(grant__activated_at=None), key_box__isnull=False)
        if only_grant:
            live = live.filter(grant_id=only_grant)
        if not (behind := dict(live.values_list("id", "grant__activated_at"))):
            return []
        submitted = {(wrapped.grant_id, wrapped.scope): wrapped.envelopes for wrapped in done}
        handed_in = {grant_id for grant_id, _ in submitted}
        new = [scope_id for scope_id, activated_at in behind.items() if not activated_at]
        # A reader must see a scope's wraps and its `wrapped_through` move together.
        moving = live.filter(Q(grant_id__in=handed_in) | Q(id__in=new)).values_list("grant_id", flat=True)
        ledgers = [Ledger.lock(grant_id) for grant_id in sorted(set(moving))] if handed_in or new else []
        touched = behind.keys() - _pass_untouched(actor.id, behind, latest)
        scopes = list(live.filter(id__in=touched).select_related("grant"))
        for scope in scopes:
            if envelopes := submitted.get((scope.grant_id, scope.scope)):
                _keep(scope, envelopes)
        work = _next_work([scope for scope in scopes if (scope.grant_id, scope.scope) not in skip], latest)
        for ledger in filter(None, ledgers):
            approving.settle(actor, ledger)
        return work


def _pass_untouched(owner_id: UUID, scope_ids: Iterable[int], latest: int) -> set[int]:
    """Advance the scopes whose collection, or whose agent's sessions, have not changed: most, after most writes."""
    query = _PASS_UNTOUCHED.format(ids=sql.numbers(scope_ids))
    return {scope_id for (scope_id,) in sql.rows(query, latest, owner_id)}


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
