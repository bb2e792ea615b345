"""Hands item keys to agents: only those that the person's own signed consent covers, by this machine's clock."""

from collections.abc import Callable

from hashee_sdk import config
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.consent import Consent, wrap_if_covered
from hashee_sdk.formats.items import Json
from hashee_sdk.formats.keys import VaultKey
from hashee_sdk.formats.primitives import forged, now_ms, unb64
from hashee_sdk.scopes import SCOPES
from hashee_sdk.transport import Api, checked_id

WHOLE_GRANT = "all"


def remember_closed(grant_id: str, scope_id: str | None = None) -> None:
    """From now on this machine wraps nothing for the scope, whatever a server says of it."""
    if (scope_id is None or scope_id in SCOPES) and not config.load(_marker(grant_id, scope_id)):
        config.save(_marker(grant_id, scope_id), True)


def wrap_pending(
    api: Api,
    vault: VaultKey,
    owner_id: str,
    grant_id: str | None = None,
    on_wrapped: Callable[[int], object] = int,
) -> list[tuple[str, str]]:
    """Wrap until the server lists nothing more. Gives back the (grant, scope) pairs that it refused."""
    done: list[Json] = []
    refused: list[tuple[str, str]] = []
    while True:
        skip = [{"grant_id": grant, "scope": scope} for grant, scope in refused]
        work = api.call("POST", "/v1/wraps", {"done": done, "skip": skip, "grant_id": grant_id})["work"]
        on_wrapped(sum(len(each["envelopes"]) for each in done))
        work = [job for job in work if (job["grant_id"], job["scope"]) not in refused]
        if not work:
            return refused
        done = []
        for job in work:
            try:
                done.append(
                    {
                        "grant_id": job["grant_id"],
                        "scope": job["scope"],
                        "envelopes": _wrap(vault, owner_id, job),
                    }
                )
            except HasheeError:
                refused.append((job["grant_id"], job["scope"]))


def _wrap(vault: VaultKey, owner_id: str, job: Json) -> list[tuple[int, bytes]]:
    consent = Consent.verified(unb64(job["statement"]), unb64(job["signature"]), vault.public)
    term = consent.term(job["scope"])
    closed = config.load(_marker(consent.grant_id, None)) or config.load(
        _marker(consent.grant_id, term.scope_id)
    )
    if closed or not job["headers"] or (consent.owner_id, consent.grant_id) != (owner_id, job["grant_id"]):
        raise forged("consent")
    scope_key, now, envelopes = vault.scope_key(consent.digest, term.scope_id), now_ms(), []
    for revision, header in job["headers"]:
        if not (envelope := wrap_if_covered(vault, consent, term, scope_key, unb64(header), now)):
            raise forged("header")
        envelopes.append((revision, envelope))
    return envelopes


def _marker(grant_id: str, scope_id: str | None) -> str:
    return f"closed/{checked_id(grant_id, 'grant_id')}.{(scope_id or WHOLE_GRANT).replace(':', '-')}"
