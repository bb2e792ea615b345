"""What no format records: a one-line summary of each tool call, and the lines that it changed."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from hashee_sdk.checks import well_formed
from hashee_sdk.file_bodies import WITHHELD, command_text, judge_call, parse_arguments, path_of
from hashee_sdk.formats.items import Json
from hashee_sdk.importers.loose import obj, objects, string
from hashee_sdk.messages import step_summary

_SAYS_WHAT = (
    "command",
    "cmd",
    "query",
    "pattern",
    "url",
    "subject",
    "description",
    "summary",
    "title",
    "skill",
)
_PATCH_FILE = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_PATCH_TYPES = {"Add File": "CREATED", "Update File": "MODIFIED", "Delete File": "DELETED"}
_WRITERS = ("write", "write_file", "create_file", "write_to_file")
_LARGEST_DIFF = 1_000_000
"""Old lines times new lines. Comparing is quadratic at worst, so past this all of them count as changed."""


def summarise(name: str, arguments: Any) -> str:
    """Drawn only from what may be shared, or the first words of a file would end up in it."""
    arguments = parse_arguments(arguments)
    if patched := _patch_changes(arguments):
        return _line("Patch " + ", ".join(_short(change["path"]) for change in patched))
    shown = judge_call(name, arguments).arguments
    if not isinstance(shown, dict):
        return "" if shown == WITHHELD else _line(command_text(shown))
    path = path_of(shown)
    for key in _SAYS_WHAT:
        value = shown.get(key)
        if isinstance(value, list) and len(value) == 3 and value[1] in ("-c", "-lc"):
            value = value[2]
        text = command_text(value).removesuffix(WITHHELD)
        if text.strip() and not ((path or "title" in shown) and key == "command" and text.isidentifier()):
            return _line(text)
    words = (value for value in shown.values() if isinstance(value, str) and value != WITHHELD)
    return _line(_short(path) or ", ".join(words))


def changes(name: str, arguments: Any) -> list[Json]:
    """What the call would change if it succeeded."""
    arguments = parse_arguments(arguments)
    path = path_of(arguments)
    if not path:
        return _patch_changes(arguments)
    if name.lower() in _WRITERS or "file_text" in arguments:
        text = string(arguments.get("content") or arguments.get("file_text"))
        return [change(path, "CREATED", len(lines(text)), 0)]
    edits = [
        _compare(string(edit.get(old)), string(edit.get(new)))
        for edit in objects(arguments.get("edits")) or [arguments]
        for old, new in (("old_string", "new_string"), ("old_str", "new_str"), ("", "new_source"))
        if new in edit
    ]
    if not edits:
        return _patch_changes(arguments)
    return [change(path, "MODIFIED", sum(added for added, _ in edits), sum(gone for _, gone in edits))]


def change(path: str, kind: str, added: int, deleted: int) -> Json:
    return {"path": path, "type": kind, "linesAdded": added, "linesDeleted": deleted}


def lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _line(text: str) -> str:
    return step_summary({"summary": well_formed(text)})


def _short(path: str) -> str:
    """The end of a path is what tells files apart."""
    parts = re.split(r"[/\\]", path)
    return path if len(path) <= 48 or len(parts) < 3 else "…/" + "/".join(parts[-2:])


def _compare(old: str, new: str) -> tuple[int, int]:
    before, after = lines(old), lines(new)
    same = 0
    if len(before) * len(after) <= _LARGEST_DIFF:
        same = sum(block.size for block in difflib.SequenceMatcher(None, before, after).get_matching_blocks())
    return len(after) - same, len(before) - same


def _patch_changes(arguments: Any) -> list[Json]:
    found: list[Json] = []
    for line in _patch_lines(arguments):
        if header := _PATCH_FILE.fullmatch(line.strip()) if line.startswith("***") else None:
            if header[1] in _PATCH_TYPES:
                found.append(change(header[2], _PATCH_TYPES[header[1]], 0, 0))
            elif found:
                moved = found.pop()
                found += (
                    change(moved["path"], "DELETED", 0, 0),
                    moved | {"path": header[2], "type": "CREATED"},
                )
        elif found and line[:1] in ("+", "-"):
            found[-1]["linesAdded" if line[0] == "+" else "linesDeleted"] += 1
    return found


def _patch_lines(arguments: Any) -> Iterator[str]:
    """The lines of each `apply_patch` envelope: a whole argument, or part of a command or a script."""
    for value in obj(arguments).values() or [arguments]:
        for rest in command_text(value).split("*** Begin Patch")[1:]:
            patch = rest.partition("*** End Patch")[0]
            if patch.startswith("\\n"):  # A string literal in a script.
                patch = re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], patch)
            yield from patch.split("\n")
