"""Listing, sharing and exporting sessions."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hashee_sdk.cli.common import json_option, person, plain, print_json, print_table, resolve, yes_option
from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from hashee_sdk.results import Share
    from hashee_sdk.user.client import UserClient


@click.command()
@click.argument("search", default="")
@click.option("--last", type=click.IntRange(1), help="Only so many.")
@json_option
def sessions(search: str, last: int | None, as_json: bool) -> None:
    """List your sessions, the latest in use first.

    With SEARCH, only titles that contain it.
    """
    listed = person().sessions(last=None if search else last)
    found = [session for session in listed if search.casefold() in session.title.casefold()][:last]
    if as_json:
        print_json(found)
        return
    rows = (
        (
            each.id,
            each.updated_at,
            f"{each.title}{' (side task)' * bool(each.parent_id)}{' (archived)' * bool(each.archived_at)}",
        )
        for each in found
    )
    print_table(
        ("ID", "LAST USED", "TITLE"), rows, "No sessions. `hashee import PATH` brings transcripts in."
    )


@click.command()
@click.argument("target", metavar="[ID|PATH]", required=False)
@click.option("--last", is_flag=True, help="This folder's newest Claude Code or Codex transcript.")
@click.option("--public", type=int, metavar="DAYS", help="Needs no login, and expires.")
@click.option("--refresh", is_flag=True, help="Let the link show the session as it is now.")
@click.option("--revoke", is_flag=True, help="End the link.")
@yes_option
@json_option
def share(
    target: str | None, last: bool, public: int | None, refresh: bool, revoke: bool, yes: bool, as_json: bool
) -> None:
    """Print a session's read-only link, making it if need be.

    A PATH is a transcript, which is imported first.
    """
    from hashee_sdk.cli import importing

    if last == bool(target):
        raise HasheeError("INVALID_REQUEST", "Give a session's id, a transcript's path, or --last.")
    if revoke and (refresh or public is not None):
        raise HasheeError("INVALID_REQUEST", "--revoke goes with neither --refresh nor --public.")
    client = person()
    is_path = target and (Path(target).exists() or not set(target.lower()) <= set("0123456789abcdef-"))
    if revoke:
        ids = (
            [_session_id(client, target)] if target and not is_path else importing.sessions_of(client, target)
        )
        _revoke_first_link(client, ids)
        return
    if not target:
        session_id = importing.session_from_last(client, yes=yes)
    else:
        session_id = (
            importing.session_from_path(client, Path(target)) if is_path else _session_id(client, target)
        )
    link = client.share(session_id, public_days=public) if public is not None or not refresh else None
    if refresh or not link:
        link = client.refresh_share(session_id)
    if as_json:
        print_json(link)
    else:
        print(link.url)
        print(_about(link), file=sys.stderr)


@click.command()
@click.argument("session", metavar="ID")
@click.option("--full", is_flag=True, help="Add the whole conversation.")
@click.option("--output", "-o", type=Path, metavar="FILE", help="Write here.")
@click.option("--language", help="Of the headings: en or zh.")
def export(session: str, full: bool, output: Path | None, language: str | None) -> None:
    """Print a session as Markdown: goal, conclusion, key steps and file changes."""
    client = person()
    markdown = client.export_markdown(_session_id(client, session), full=full, language=language)
    if output:
        output.write_bytes(markdown.encode())
    elif sys.stdout.isatty():
        print("\n".join(map(plain, markdown.expandtabs(4).splitlines())))
    else:
        sys.stdout.buffer.write(markdown.encode())


@click.command()
@click.argument("session", metavar="ID")
def key(session: str) -> None:
    """Print a session's key, for the Hashee-Session-Key header."""
    client = person()
    print(client.session_key(_session_id(client, session)))


def _session_id(client: "UserClient", given: str) -> str:
    def candidates() -> Iterable[str]:
        start = re.match("[0-9a-f]{1,8}", given.lower())
        return (session["id"] for session in client.sealed_sessions(idPrefix=start[0])) if start else ()

    return resolve(given, candidates, "session")


def _revoke_first_link(client: "UserClient", session_ids: Iterable[str]) -> None:
    """It fails if there is none: a wrong guess must not pass for a revoke."""
    from hashee_sdk.transport import checked_id

    for session_id in session_ids:
        try:
            link = client.api.call("GET", f"/v1/sessions/{checked_id(session_id, 'ID')}/share")
        except HasheeError as error:
            if error.code != "NOT_FOUND":
                raise
            continue
        if link:
            client.revoke_share(session_id)
            print(f"The link to session {session_id} is revoked.")
            return
    raise HasheeError("SHARE_NOT_FOUND", "There is no live link to revoke. The home page lists yours.")


def _about(link: "Share") -> str:
    who = f"Anyone with the link can read it until {link.expires_at:%Y-%m-%d}" if link.expires_at else None
    notes = [
        who or "Anyone who has the link and an account here can read it",
        f"Secrets masked: {link.masked_secrets}",
        "Later messages stay out until you use --refresh",
    ]
    if re.match(r"https?://(localhost|127\.|\[::1\])", link.url):
        notes.append("This address works on this machine only; see HASHEE_BASE_URL")
    return ". ".join(notes) + "."
