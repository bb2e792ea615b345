"""Revoking, releasing and expiring. Each writes its row and event with the change, and only once."""

from collections.abc import Iterable
from uuid import UUID

from django.utils import timezone

from accounts.locks import Change, changing
from core.actors import SYSTEM, Actor
from events import outbox
from grants import approving, asking, selectors
from grants.ledger import Ledger
from grants.models import Grant, GrantScope, RequestStatus, ScopeStatus, Wrap
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError


def revoke(*, actor: Actor, grant_id: UUID, scope_id: str | None = None) -> None:
    """A person revokes, or an agent gives back, one scope or all. Once this returns, nothing more is read."""
    grant = selectors.grant_for(actor, grant_id)
    if scope_id and scope_id not in {scope.scope for scope in grant.scopes.all()}:
        raise HasheeError("SCOPE_NOT_GRANTED", f"This grant has no scope {scope_id}.")
    with changing(grant.user_id):
        _revoke(actor, [grant_id], scope_id)


def revoke_for_agent(*, actor: Actor, agent_id: UUID) -> None:
    """Everything that this agent holds of this person's."""
    with changing(actor.id) as change:
        _revoke(actor, _unended_grants(change, agent_id))


def reject(*, actor: Actor, request_id: UUID, reason: str) -> None:
    """Turn a request down, or withdraw an approval that the agent has not been told of yet."""
    with changing(actor.id) as change:
        request = selectors.request_for(actor, request_id)
        if request.status != RequestStatus.WRAPPING:
            asking.refuse(actor, asking.pending(request, change.now), reason)
            return
        asking.refuse(actor, request, reason)
        _revoke(actor, [request.grant.id])


def end_all(change: Change, actor: Actor, agent_id: UUID | None, reason: str) -> None:
    """End the grants and the waiting requests of one agent, or of all."""
    _revoke(actor, _unended_grants(change, agent_id))
    asking.refuse_all(change, actor, agent_id, reason)


def expire(ledger: Ledger, scope_id: str) -> None:
    if _end(ledger, scope_id, ScopeStatus.EXPIRED, "system"):
        _tell_agent(ledger, "grant.expired", scope_id)


def expire_due() -> None:
    due = GrantScope.objects.filter(status=ScopeStatus.ACTIVE, ends_at__lte=timezone.now())
    for grant_id, user_id, scope_id in due.values_list("grant_id", "grant__user_id", "scope")[
        : limits.BATCH_ITEMS
    ]:
        with changing(user_id):
            if ledger := Ledger.lock(grant_id):
                expire(ledger, scope_id)
                approving.settle(SYSTEM, ledger)


def purge_wraps() -> None:
    """An ended scope lost its key at once. Its wraps, useless without that, go a batch at a time."""
    for scope in GrantScope.objects.filter(wraps_purged=False, ended_at__isnull=False).select_related(
        "grant"
    )[:20]:
        with changing(scope.grant.user_id):
            wraps = Wrap.objects.filter(scope=scope)
            bound = list(wraps.order_by("item_id").values_list("item_id", flat=True)[limits.WRAP_BATCH :][:1])
            (wraps.filter(item_id__lt=bound[0]) if bound else wraps).delete()
            GrantScope.objects.filter(id=scope.id).update(wraps_purged=not bound)


def _unended_grants(change: Change, agent_id: UUID | None) -> Iterable[UUID]:
    grants = Grant.objects.filter(user=change.owner, scopes__status=ScopeStatus.ACTIVE)
    return set((grants.filter(agent_id=agent_id) if agent_id else grants).values_list("id", flat=True))


def _revoke(actor: Actor, grant_ids: Iterable[UUID], only_scope: str | None = None) -> None:
    for ledger in filter(None, map(Ledger.lock, sorted(grant_ids))):
        scopes = GrantScope.objects.filter(grant_id=ledger.grant_id, status=ScopeStatus.ACTIVE)
        for scope in scopes.filter(scope=only_scope) if only_scope else scopes:
            if scope.status_at(ledger.now) == ScopeStatus.EXPIRED:
                expire(ledger, scope.scope)
                continue
            by = actor.kind if actor.id in (ledger.user_id, ledger.agent_id) else "system"
            _end(ledger, scope.scope, ScopeStatus.REVOKED, by)
            if by == "agent":
                released = {"grant_id": ledger.grant_id, "scope": scope.scope, "agent_id": ledger.agent_id}
                outbox.notify(ledger.user_id, "system.grant_released", ledger.agent_id, **released)
            else:
                _tell_agent(ledger, "grant.revoked", scope.scope)
        approving.settle(actor, ledger)


def _end(ledger: Ledger, scope_id: str, status: str, by: str) -> bool:
    live = GrantScope.objects.filter(grant_id=ledger.grant_id, scope=scope_id, status=ScopeStatus.ACTIVE)
    if ended := bool(live.update(status=status, ended_at=ledger.now, ended_by=by, key_box=None)):
        ledger.log(scope_id, str(status), revoked_by=by)
    return ended


def _tell_agent(ledger: Ledger, kind: str, scope_id: str) -> None:
    if Grant.objects.filter(id=ledger.grant_id, activated_at__isnull=False).exists():
        payload = {"grant_id": ledger.grant_id, "scope": scope_id, "user_id": ledger.user_id}
        outbox.emit(ledger.agent_id, kind, ledger.user_id, **payload)
