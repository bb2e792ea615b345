"""What no format records: a one-line summary of each tool call, and the lines that it changed."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from hashee_sdk.checks import well_formed
from hashee_sdk.file_bodies import WITHHELD, command_text, judge_call, parse_arguments, path_of
from hashee_sdk.formats.items import Json
from hashee_sdk.importers.loose import obj, objects, string
from hashee_sdk.masking import mask_json
from hashee_sdk.messages import step_summary

_OBJECTS = ("query", "pattern", "url", "title", "skill")
_SENTENCES = ("subject", "description", "summary")
_PATCH_FILE = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_PATCH_TYPES = {"Add File": "CREATED", "Update File": "MODIFIED", "Delete File": "DELETED"}
_WRITERS = ("write", "write_file", "create_file", "write_to_file")
_LARGEST_DIFF = 1_000_000
"""Old lines times new lines. Comparing is quadratic at worst, so past this all of them count as changed."""


def summarise(name: str, arguments: Any) -> str:
    """A line that makes sense alone. It is drawn from what may be shared, so it never starts on a file."""
    arguments = parse_arguments(arguments)
    if patched := _patch_changes(arguments):
        return _line("Patch " + ", ".join(_short(change["path"]) for change in patched))
    shown = mask_json(judge_call(name, arguments).arguments)
    if not isinstance(shown, dict):
        return _line(command_text(shown).removesuffix(WITHHELD))
    path, command = path_of(shown), shown.get("command") or shown.get("cmd")
    if isinstance(command, list) and len(command) == 3 and command[1] in ("-c", "-lc"):
        command = command[2]
    command = command_text(command).removesuffix(WITHHELD)
    # Editors take a mere verb as their command.
    if command.strip() and not (command.isidentifier() and (path or "title" in shown)):
        return _line(command)
    target = _first(shown, _OBJECTS) or _short(path)
    if not target and (sentence := _first(shown, _SENTENCES)):
        return _line(sentence)
    words = (value for value in shown.values() if isinstance(value, str) and value != WITHHELD)
    target = target or _current_task(shown) or ", ".join(words)
    return target and _line(f"{name} {target}")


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


def _first(arguments: Json, keys: tuple[str, ...]) -> str:
    texts = (string(arguments.get(key)) for key in keys)
    return next((text for text in texts if text and text != WITHHELD), "")


def _current_task(arguments: Json) -> str:
    tasks = objects(arguments.get("todos") or arguments.get("plan"))
    current = next((task for task in tasks if task.get("status") == "in_progress"), {})
    return _first(current, ("content", "step"))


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
