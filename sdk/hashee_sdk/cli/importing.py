"""`hashee import`, and the step that `hashee share` takes for a path."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hashee_sdk.cli.common import confirm, json_option, person, plain, print_json, progress_bar
from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from hashee_sdk.importers.model import Found, Skip
    from hashee_sdk.importers.pipeline import Report
    from hashee_sdk.user.client import UserClient

_SKIPS_FOR_EACH_REASON = 20


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option("--prune", is_flag=True, help="Remove notes that are gone from a folder.")
@click.option("--encoding", help="Of files that are not UTF-8, such as cp1252.")
@json_option
def import_(paths: Sequence[Path], prune: bool, encoding: str | None, as_json: bool) -> None:
    """Bring in transcripts, notes, bookmarks and contacts.

    Each PATH is a file, a folder or an export ZIP. Everything is encrypted on this machine.
    """
    from hashee_sdk.checks import well_formed
    from hashee_sdk.importers.pipeline import import_paths

    if prune and not any(path.is_dir() for path in paths):
        raise HasheeError("INVALID_REQUEST", "--prune needs a folder of notes.")
    with progress_bar("Importing") as progress:
        report = import_paths(
            person(), paths, prune=prune, encoding=encoding, progress=progress, background=True
        )
    if as_json:
        found = report.imported + report.unchanged
        skipped = [{name: well_formed(text) for name, text in s._asdict().items()} for s in report.skipped]
        counts = {f"{kind}s": found[kind] for kind in ("note", "contact", "bookmark")}
        print_json({"sessions": report.sessions, **counts, "skipped": skipped})
    else:
        _print_skips(report.skipped)
    print(_summary(report), file=sys.stderr if as_json else sys.stdout)
    if report.failed:
        sys.exit(f"hashee: Nothing was imported from {plain(', '.join(map(str, report.failed)))}.")


def session_from_path(client: "UserClient", path: Path) -> str:
    """Import the one conversation at `path`, with its side tasks, and give back its id."""
    from hashee_sdk.importers.pipeline import import_paths, namer

    found = _only_conversation(path)
    report = import_paths(client, [path], background=True)
    _print_skips(report.skipped)
    for session_id in (namer(client)(found.key), found.original_id):
        if session_id in report.sessions:
            return session_id
    raise HasheeError("INVALID_REQUEST", f"No conversation could be imported from {path}.")


def session_from_last(client: "UserClient", *, yes: bool = False) -> str:
    """Nothing is imported until the person has seen which conversation it is, and agreed."""
    from hashee_sdk.importers.files import READ_ERRORS
    from hashee_sdk.importers.recent import transcripts_for

    folder = Path.cwd().resolve()
    for path in transcripts_for(folder):
        with suppress(HasheeError, *READ_ERRORS):
            if not (found := _only_conversation(path)).parent:
                session = found.load()
                break
    else:
        raise HasheeError("NOT_FOUND", f"Neither Claude Code nor Codex has a transcript for {folder}.")
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC).astimezone()
    about = f"{session['agentName']}, {len(session['messages'])} messages, {written:%Y-%m-%d %H:%M}"
    print(plain(f"{session['title']} ({about})"), file=sys.stderr)
    confirm("Share it?", yes)
    return session_from_path(client, path)


def sessions_of(client: "UserClient", path: str | None) -> Iterator[str]:
    """The ids that a transcript, or else each of this folder's from the newest, has if it was imported."""
    from hashee_sdk.importers.files import READ_ERRORS
    from hashee_sdk.importers.pipeline import namer
    from hashee_sdk.importers.recent import transcripts_for

    name = namer(client)
    for each in [Path(path)] if path else transcripts_for(Path.cwd().resolve()):
        with nullcontext() if path else suppress(HasheeError, *READ_ERRORS):
            found = _only_conversation(each)
            yield from filter(None, (name(found.key), found.original_id))


def in_words(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items() if count)


def _only_conversation(path: Path) -> "Found":
    from hashee_sdk.importers.discover import NOTHING_IN_IT, Discovery
    from hashee_sdk.importers.model import Skip

    main: list[Found] = []
    side_tasks: list[Found] = []
    reason = NOTHING_IN_IT
    for entry in Discovery(path):
        if isinstance(entry, Skip):
            reason = entry.reason
        elif entry.kind != "session":
            raise HasheeError(
                "INVALID_REQUEST", f"{path} holds {entry.kind}s. Only conversations are shared."
            )
        else:
            (side_tasks if entry.parent else main).append(entry)
        if len(main) > 1:
            break
    if len(choices := main or side_tasks) > 1:
        advice = "Run `hashee import` on it, then share one of the ids that `hashee sessions` lists."
        raise HasheeError("INVALID_REQUEST", f"{path} holds several conversations. {advice}")
    if not choices:
        raise HasheeError("INVALID_REQUEST", f"{path}: {reason}.")
    return choices[0]


def _print_skips(skips: list["Skip"]) -> None:
    by_reason: defaultdict[str, list[Skip]] = defaultdict(list)
    for skip in skips:
        by_reason[skip.reason].append(skip)
    for reason, alike in by_reason.items():
        for path, place, _ in alike[:_SKIPS_FOR_EACH_REASON]:
            print(plain(f"Skipped {path}{place and ', '}{place}: {reason}."), file=sys.stderr)
        if (more := len(alike) - _SKIPS_FOR_EACH_REASON) > 0:
            print(f"Skipped {more:,} more for the same reason; --json lists them all.", file=sys.stderr)


def _summary(report: "Report") -> str:
    parts = {
        "Imported": in_words(report.imported) or "nothing",
        "Unchanged": in_words(report.unchanged),
        "Pruned": in_words(Counter(note=report.pruned)),
        "Skipped": f"{len(report.skipped):,}" if report.skipped else "",
    }
    return " ".join(f"{label}: {words}." for label, words in parts.items() if words)
