"""Answering requests, and watching and ending grants."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple
from uuid import uuid4

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.consent import Consent, ScopeKeys, Term
from hashee_sdk.formats.items import Json
from hashee_sdk.formats.keys import blind_tag, fold_tag
from hashee_sdk.formats.primitives import now_ms
from hashee_sdk.results import Grant, LogRow, Request
from hashee_sdk.scopes import CONVERSATIONS, DEFAULT_DAYS, PERMANENT, SCOPES, default_lookback_days
from hashee_sdk.transport import checked_id
from hashee_sdk.user.agents import AgentsApi
from hashee_sdk.user.wrapping import remember_closed, wrap_pending

ScopeChoice = str | Mapping[str, Any]


class Choice(NamedTuple):
    """One scope, as the person approves it."""

    scope_id: str
    duration_days: int
    lookback_days: int
    tags: list[str]


class GrantsApi(AgentsApi):
    def requests(self) -> list[Request]:
        """Those that wait for an answer."""
        return [Request.parse(request) for request in self.api.call("GET", "/v1/grant-requests")]

    def request(self, request_id: str) -> Request:
        return Request.parse(self.api.call("GET", request_path(request_id)))

    def approve(
        self,
        request: str | Request,
        *,
        scopes: Iterable[ScopeChoice] | None = None,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> Grant:
        """Sign the consent and wrap the keys. Calling it again resumes an interrupted approval.

        `scopes` approves less, or otherwise: scope ids, or dicts with `id` and any of `duration_days`,
        `lookback_days` and `tags`. A permanent scope lasts 30 days unless `duration_days` says -1.
        Pass the `Request` that you showed someone, and exactly that is what gets signed.
        """
        asked = request if isinstance(request, Request) else self.request(request)
        if asked.status == "wrapping" and asked.grant_id:
            if scopes is not None:
                raise HasheeError(
                    "REQUEST_CLOSED", "This approval is signed already. Resume it as it is, or reject it."
                )
            grant_id, total = asked.grant_id, 0
        else:
            made = self.api.call(
                "POST", f"{request_path(asked.id)}/approve", self._consent(asked, choose(asked, scopes))
            )
            grant_id, total = made["id"], made["to_wrap"]
        wrapped = 0

        def count(more: int) -> None:
            nonlocal wrapped
            wrapped += more
            if on_progress:
                on_progress(wrapped, max(total, wrapped))

        if wrap_pending(self.api, self.vault, self.id, grant_id, count):
            raise HasheeError(
                "VERIFICATION_FAILED", "The server asked for keys that this consent does not cover."
            )
        return self.grant(grant_id)

    def reject(self, request_id: str, reason: str = "") -> None:
        """It withdraws an interrupted approval too."""
        begun = self.request(request_id).grant_id
        self.api.call("POST", f"{request_path(request_id)}/reject", {"reason": reason})
        if begun:
            remember_closed(begun)

    def grants(self) -> list[Grant]:
        """Ended ones too, the newest first."""
        return [_seen(grant) for grant in self.api.call("GET", "/v1/grants")]

    def grant(self, grant_id: str) -> Grant:
        return _seen(self.api.call("GET", _grant_path(grant_id)))

    def revoke(self, grant_id: str, *, scope: str | None = None) -> Grant:
        """End one scope, or all. It needs no vault key."""
        ended = self.api.call("DELETE", _grant_path(grant_id), query={"scope": scope})
        remember_closed(grant_id, scope)
        return _seen(ended)

    def access_log(
        self,
        *,
        grant_id: str | None = None,
        agent_id: str | None = None,
        scope: str | None = None,
        action: str | None = None,
        last: int | None = None,
    ) -> list[LogRow]:
        """What agents were granted, read and were refused, oldest first; with `last`, only the latest so many."""
        path = f"{_grant_path(grant_id)}/log" if grant_id else "/v1/log"
        query = {
            "agent_id": agent_id,
            "scope": scope,
            "action": action,
            "limit": min(last or limits.PAGE_ITEMS, limits.PAGE_ITEMS),
            "order": "newest" if last else None,
        }
        rows: list[LogRow] = []
        while True:
            page = self.api.call("GET", path, query=query)
            rows += map(LogRow.parse, page["rows"])
            if not page["next_cursor"] or (last and len(rows) >= last):
                return rows[:last][::-1] if last else rows
            query["cursor"] = page["next_cursor"]

    def _consent(self, asked: Request, choices: list[Choice]) -> Json:
        vault, agent, issued = self.vault, self._relation(asked.agent_id), now_ms()
        if agent.agent_name != asked.agent_name:
            raise HasheeError(
                "VERIFICATION_FAILED", f"This request is from {agent.agent_name}, under another name."
            )
        terms = []
        for scope_id, duration_days, lookback_days, tags in choices:
            tag_key = vault.tag_key(SCOPES[scope_id].collection or "")
            terms.append(
                Term.of(scope_id, issued, duration_days, lookback_days, [blind_tag(tag_key, t) for t in tags])
            )
        consent = Consent(self.id, str(uuid4()), agent.agent_id, agent.agent_keys, issued, tuple(terms))
        pair_key = vault.pair_key(agent.agent_keys)
        boxes = {
            scope_id: ScopeKeys.of(vault, consent, scope_id, tags).box(pair_key, consent.grant_id, scope_id)
            for scope_id, _, _, tags in choices
            if SCOPES[scope_id].collection
        }
        return {"statement": consent.encode(), "signature": vault.sign(consent.encode()), "key_boxes": boxes}


def choose(asked: Request, scopes: Iterable[ScopeChoice] | None) -> list[Choice]:
    """What `approve` would sign."""
    by_id = {scope["id"]: scope for scope in asked.scopes}
    picks = [
        {"id": pick} if isinstance(pick, str) else pick for pick in (by_id if scopes is None else scopes)
    ]
    if not picks:
        raise _invalid("Approve at least one, or reject the request.")
    return [_choice(pick, by_id) for pick in picks]


def request_path(request_id: str) -> str:
    return f"/v1/grant-requests/{checked_id(request_id, 'request_id')}"


def _choice(pick: Mapping[str, Any], by_id: dict[str, Json]) -> Choice:
    if unknown := pick.keys() - {"id", "duration_days", "lookback_days", "tags"}:
        raise _invalid(f"{min(unknown)} is not known.")
    if pick.get("id") not in by_id.keys() & SCOPES.keys():
        raise _invalid(f"{pick.get('id')} was not asked for. The request has {', '.join(by_id)}.")
    scope, asked = SCOPES[pick["id"]], by_id[pick["id"]]
    days = pick.get(
        "duration_days", DEFAULT_DAYS if asked["duration_days"] == PERMANENT else asked["duration_days"]
    )
    if type(days) is not int or not PERMANENT <= days <= limits.DURATION_DAYS:
        raise _invalid(f"duration_days must be 1 to {limits.DURATION_DAYS}, 0 (one time) or -1 (permanent).")
    lookback = pick.get("lookback_days")
    if lookback is not None and (
        scope.collection != CONVERSATIONS or type(lookback) is not int or lookback < 1
    ):
        raise _invalid("lookback_days must be 1 or more, and is for conversation scopes only.")
    lookback = lookback or asked["lookback_days"] or 0
    # A look-back that only followed the duration shrinks with it, and never grows unasked.
    if "lookback_days" not in pick and lookback == default_lookback_days(asked["duration_days"]):
        lookback = min(lookback, default_lookback_days(days))
    tags = pick.get("tags")
    if tags is not None:
        if not scope.can_narrow_to_tags:
            raise _invalid(f"{scope.id} cannot be narrowed to tags.")
        if not (
            isinstance(tags, list | tuple) and tags and all(isinstance(t, str) and fold_tag(t) for t in tags)
        ):
            raise _invalid("tags must be a list of one or more tags.")
    return Choice(scope.id, days, lookback, list(tags or ()))


def _invalid(problem: str) -> HasheeError:
    return HasheeError("INVALID_REQUEST", f"scopes: {problem}")


def _grant_path(grant_id: str) -> str:
    return f"/v1/grants/{checked_id(grant_id, 'grant_id')}"


def _seen(data: Json) -> Grant:
    grant = Grant.parse(data)
    for scope in grant.scopes:
        # A one-time scope has all its keys once it is active.
        if scope.status == "revoked" or (scope.one_time and grant.status != "wrapping"):
            remember_closed(grant.id, scope.id)
    return grant
