"""Answering requests, and watching and ending grants."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from hashee_sdk.cli.common import (
    confirm,
    json_option,
    person,
    plain,
    print_json,
    print_table,
    progress_bar,
    resolve,
    yes_option,
)
from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from hashee_sdk.results import Request
    from hashee_sdk.user.client import UserClient
    from hashee_sdk.user.grants import Choice


@click.command()
@json_option
def requests(as_json: bool) -> None:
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


@click.command()
@click.argument("request", metavar="ID")
@click.option("--scope", "scopes", multiple=True, help="Approve only this scope. May be repeated.")
@click.option("--days", type=int, help="1 to 365; 0 is one time; -1 is permanent.")
@click.option("--tag", "tags", multiple=True, help="Only knowledge with this tag. May be repeated.")
@yes_option
@json_option
def approve(
    request: str, scopes: Sequence[str], days: int | None, tags: Sequence[str], yes: bool, as_json: bool
) -> None:
    """Approve a request, or part of it. Needs a full-access token."""
    from hashee_sdk.user.grants import choose

    client = person()
    asked = client.request(_request_id(client, request))
    picks = _picks(asked, scopes, days, tags) if scopes or tags or days is not None else None
    if asked.status == "pending":
        terms = "".join(f"\n  {_in_words(choice)}" for choice in choose(asked, picks))
        print(f"{plain(asked.agent_name)} asks: {plain(asked.reason)}{terms}", file=sys.stderr)
        confirm("Approve?", yes or not sys.stdin.isatty())
    with progress_bar("Wrapping keys") as progress:
        grant = client.approve(asked, scopes=picks, on_progress=progress)
    if as_json:
        print_json(grant)
    else:
        print(f"Approved. `hashee revoke {grant.id}` ends it.")


@click.command()
@click.argument("request", metavar="ID")
@click.option("--reason", default="", help="The agent is told this.")
def reject(request: str, reason: str) -> None:
    """Turn a request down."""
    client = person()
    client.reject(_request_id(client, request), reason)
    print("Rejected.")


@click.command()
@click.option("--all", "ended", is_flag=True, help="Ended ones too.")
@json_option
def grants(ended: bool, as_json: bool) -> None:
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


@click.command()
@click.argument("grant", metavar="ID")
@click.option("--scope", help="End only this scope.")
def revoke(grant: str, scope: str | None) -> None:
    """End a grant at once."""
    client = person()
    ended = client.revoke(_grant_id(client, grant), scope=scope)
    print(f"{plain(ended.agent_name)} can no longer read {scope or 'anything'} through this grant.")


@click.command()
@click.argument("grant", metavar="[ID]", required=False)
@click.option("--scope", help="Only this scope.")
@click.option("--action", help="granted, read, denied, revoked or expired.")
@click.option(
    "--last",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    help="How many of the latest rows; 0 is all.",
)
@json_option
def log(grant: str | None, scope: str | None, action: str | None, last: int, as_json: bool) -> None:
    """Show what agents were granted, read and were refused.

    With ID, only under that grant.
    """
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
    asked: "Request", scopes: Sequence[str], days: int | None, tags: Sequence[str]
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
