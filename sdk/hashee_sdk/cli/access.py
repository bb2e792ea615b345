"""Answering requests, and watching and ending grants."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hashee_sdk.cli.common import AsJson, Yes, confirm, person, plain, print_json, print_table, resolve
from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from hashee_sdk.results import Request
    from hashee_sdk.user.client import UserClient
    from hashee_sdk.user.grants import Choice

RequestId = Annotated[str, typer.Argument(metavar="ID", help="A request's id, or the start of it.")]


def requests(as_json: AsJson = False) -> None:
    """List the requests that wait for your answer."""
    found = person().requests()
    if as_json:
        print_json(found)
        return
    rows = (
        (each.id, each.agent_name, " ".join(scope["id"] for scope in each.scopes), each.reason)
        for each in found
    )
    print_table(("ID", "AGENT", "SCOPES", "REASON"), rows, "No request is waiting.")


def approve(
    request: RequestId,
    scope: Annotated[list[str] | None, typer.Option(help="Approve only this scope. May be repeated.")] = None,
    days: Annotated[int | None, typer.Option(help="1 to 365; 0 is one time; -1 is permanent.")] = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Only knowledge with this tag. May be repeated.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Approve a request, or part of it. Needs a full-access token."""
    from rich.console import Console
    from rich.progress import Progress

    from hashee_sdk.user.grants import choose

    client = person()
    asked = client.request(_request_id(client, request))
    picks = _picks(asked, scope, days, tag) if scope or tag or days is not None else None
    if asked.status == "pending":
        terms = "".join(f"\n  {_in_words(choice)}" for choice in choose(asked, picks))
        print(f"{plain(asked.agent_name)} asks: {plain(asked.reason)}{terms}", file=sys.stderr)
        confirm("Approve?", yes or not sys.stdin.isatty())
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task("Wrapping keys", total=None)
        grant = client.approve(
            asked, scopes=picks, on_progress=lambda n, of: progress.update(task, completed=n, total=of)
        )
    if as_json:
        print_json(grant)
    else:
        print(f"Approved. `hashee revoke {grant.id}` ends it.")


def reject(
    request: RequestId, reason: Annotated[str, typer.Option(help="The agent is told this.")] = ""
) -> None:
    """Turn a request down."""
    client = person()
    client.reject(_request_id(client, request), reason)
    print("Rejected.")


def grants(
    ended: Annotated[bool, typer.Option("--all", help="Ended ones too.")] = False, as_json: AsJson = False
) -> None:
    """List who may read what of yours."""
    found = [grant for grant in person().grants() if ended or grant.status in ("active", "wrapping")]
    if as_json:
        print_json(found)
        return
    rows = (
        (
            grant.id,
            scope.id,
            scope.status,
            "after one pass" if scope.one_time else scope.expires_at or "never",
            grant.agent_name,
        )
        for grant in found
        for scope in grant.scopes
    )
    print_table(("GRANT", "SCOPE", "STATUS", "ENDS", "AGENT"), rows, "No agent can read anything of yours.")


def revoke(
    grant: Annotated[str, typer.Argument(metavar="ID", help="A grant's id, or the start of it.")],
    scope: Annotated[str | None, typer.Option(help="End only this scope.")] = None,
) -> None:
    """End a grant at once."""
    client = person()
    ended = client.revoke(_grant_id(client, grant), scope=scope)
    print(f"{plain(ended.agent_name)} can no longer read {scope or 'anything'} through this grant.")


def log(
    grant: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this grant.")] = None,
    scope: Annotated[str | None, typer.Option(help="Only this scope.")] = None,
    action: Annotated[str | None, typer.Option(help="granted, read, denied, revoked or expired.")] = None,
    last: Annotated[int, typer.Option(min=0, help="How many of the latest rows; 0 is all.")] = 100,
    as_json: AsJson = False,
) -> None:
    """Show what agents were granted, read and were refused."""
    client = person()
    found = client.access_log(
        grant_id=grant and _grant_id(client, grant), scope=scope, action=action, last=last or None
    )
    if as_json:
        print_json(found)
        return
    names = {agent.id: agent.name for agent in client.agents()}
    rows = (
        (
            row.accessed_at,
            row.grant_id[:8],
            row.action,
            row.scope,
            row.item_count,
            row.revoked_by,
            names.get(row.agent_id, row.agent_id),
        )
        for row in found
    )
    print_table(("TIME", "GRANT", "ACTION", "SCOPE", "ITEMS", "BY", "AGENT"), rows, "The log is empty.")
    if last and len(found) == last:
        print(f"These are the latest {last} rows. `--last 0` shows all.", file=sys.stderr)


def _picks(
    asked: "Request", scopes: list[str] | None, days: int | None, tags: list[str] | None
) -> list[dict[str, Any]]:
    picks: dict[str, dict[str, Any]] = {
        each: {"id": each} for each in scopes or (s["id"] for s in asked.scopes)
    }
    if tags:
        if "knowledge:read" not in picks:
            raise HasheeError("INVALID_REQUEST", "--tag narrows knowledge:read, which is not being approved.")
        picks["knowledge:read"]["tags"] = tags
    return [pick if days is None else pick | {"duration_days": days} for pick in picks.values()]


def _in_words(choice: "Choice") -> str:
    lasts = {0: "one time", -1: "permanently, later additions too"}.get(choice.duration_days)
    words = [choice.scope_id, lasts or f"for {choice.duration_days} days, later additions too"]
    if choice.lookback_days:
        words.append(f"back to {choice.lookback_days} days ago")
    if choice.tags:
        words.append(f"only if tagged {' or '.join(choice.tags)}")
    return plain(", ".join(words))


def _request_id(client: "UserClient", given: str) -> str:
    return resolve(given, lambda: (request.id for request in client.requests()), "request")


def _grant_id(client: "UserClient", given: str) -> str:
    return resolve(given, lambda: (grant.id for grant in client.grants()), "grant")
