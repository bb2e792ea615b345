"""From a signed consent to a grant that the agent is told of."""

from datetime import datetime
from uuid import UUID

from accounts.locks import changing
from accounts.selectors import require_connected
from audit.services import record
from core.actors import Actor
from grants import asking, selectors
from grants.coverage import Reach
from grants.ledger import Ledger
from grants.models import Grant, GrantRequest, GrantScope, RequestStatus
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.consent import DAY_MS, NEVER, Consent, Term
from hashee_sdk.formats.items import UUID_PATTERN
from hashee_sdk.scopes import CONVERSATIONS, SCOPES
from hashee_sdk.times import from_ms, to_ms
from vault.selectors import last_change

CLOCK_TOLERANCE_MINUTES = 10


def approve(
    *, actor: Actor, request_id: UUID, statement: bytes, signature: bytes, key_boxes: dict[str, bytes]
) -> Grant:
    """Keep the consent. The grant serves nothing until `grants.wrapping` has all that exists now."""
    actor.require_full_access("approve a request")
    with changing(actor.id) as change:
        earlier = Grant.objects.filter(user_id=actor.id, request_id=request_id).first()
        if earlier and earlier.statement == statement:
            return earlier
        request = asking.pending(selectors.request_for(actor, request_id), change.now)
        require_connected(actor.id, request.agent_id)
        consent = Consent.verified(statement, signature, change.owner_keys)
        _check(consent, request, key_boxes, change.now)
        grant = Grant.objects.create(
            id=consent.grant_id,
            request=request,
            user=change.owner,
            agent=request.agent,
            statement=statement,
            signature=signature,
            approved_change=last_change(actor.id),
            created_at=from_ms(consent.issued_ms),
        )
        ledger = Ledger(UUID(consent.grant_id), actor.id, request.agent_id, change.now)
        for term in consent.terms:
            scope = _create_scope(grant, term, key_boxes.get(term.scope_id))
            ledger.log(
                term.scope_id,
                "granted",
                consent=consent.digest.hex(),
                ends_at=scope.ends_at,
                one_time=term.one_time,
            )
        request.status = RequestStatus.WRAPPING
        request.save(update_fields=["status"])
        record(
            actor,
            "UPDATE",
            "grant.request",
            request.id,
            user_id=actor.id,
            grant_id=grant.id,
            status="approved",
        )
        settle(actor, ledger)
        return grant


def settle(actor: Actor, ledger: Ledger) -> None:
    """Answer the request once its grant is wholly wrapped, or wholly ended. The caller holds both locks."""
    grant = Grant.objects.filter(id=ledger.grant_id, request__status=RequestStatus.WRAPPING).first()
    if not grant:
        return
    scopes = list(selectors.live_scopes(ledger.now).filter(grant=grant))
    if not scopes:
        asking.refuse(actor, grant.request, "The approval ended before it was complete.")
    elif all(scope.wrapped_through >= grant.approved_change for scope in scopes):
        Grant.objects.filter(id=grant.id).update(activated_at=ledger.now)
        asking.answer(
            grant.request, RequestStatus.APPROVED, "approve", approval_payload(grant, scopes, ledger.now)
        )


def approval_payload(grant: Grant, scopes: list[GrantScope], now: datetime) -> dict[str, object]:
    summaries = [selectors.scope_summary(scope, now) for scope in scopes]
    return {"grant_id": grant.id, "user_id": grant.user_id, "scopes": summaries}


def _create_scope(grant: Grant, term: Term, key_box: bytes | None) -> GrantScope:
    scope = GrantScope(
        grant=grant,
        scope=term.scope_id,
        ends_at=None if term.ends_ms == NEVER else from_ms(term.ends_ms),
        one_time=term.one_time,
        since_ms=term.since_ms,
        tags=b"".join(term.tags),
        key_box=key_box,
    )
    if not (key_box and Reach.of(scope).next_items(0, 1, "1")):
        scope.wrapped_through = grant.approved_change
    scope.save()
    return scope


def _check(consent: Consent, request: GrantRequest, key_boxes: dict[str, bytes], now: datetime) -> None:
    def require(holds: object, problem: str) -> None:
        if not holds:
            raise HasheeError("INVALID_REQUEST", f"statement: {problem}")

    parties = (str(request.user_id), str(request.agent_id), request.agent.keys)
    require(
        (consent.owner_id, consent.agent_id, consent.agent_keys) == parties, "It names other parties or keys."
    )
    require(UUID_PATTERN.fullmatch(consent.grant_id), "Its grant id must be a UUID in lower case.")
    require(not Grant.objects.filter(id=consent.grant_id).exists(), "Its grant id is in use.")
    require(
        abs(consent.issued_ms - to_ms(now)) <= CLOCK_TOLERANCE_MINUTES * 60_000,
        f"This device's clock is more than {CLOCK_TOLERANCE_MINUTES} minutes from the server's.",
    )
    approved = {term.scope_id for term in consent.terms}
    require(approved and len(approved) == len(consent.terms), "It must name each approved scope once.")
    require(approved <= {scope["id"] for scope in request.scopes}, "It names a scope that was not asked for.")
    for term in consent.terms:
        scope, lasts_ms = SCOPES[term.scope_id], term.ends_ms - consent.issued_ms
        most_days = 1 if term.one_time else limits.DURATION_DAYS
        permanent = term.ends_ms == NEVER and not term.one_time
        require(
            permanent or 0 < lasts_ms <= most_days * DAY_MS, f"{scope.id} may last {most_days} days at most."
        )
        require(
            term.since_ms <= (consent.issued_ms if scope.collection == CONVERSATIONS else 0),
            "Its look-back is wrong.",
        )
        require(
            len(term.tags) <= (limits.TAGS if scope.can_narrow_to_tags else 0),
            f"{scope.id} has too many tags.",
        )
    if key_boxes.keys() != {scope_id for scope_id in approved if SCOPES[scope_id].collection}:
        raise HasheeError("INVALID_REQUEST", "key_boxes: Give one for each sealed scope, and no other.")
