"""Find the transcript that Claude Code or Codex wrote most recently for a folder."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from hashee_sdk.importers.files import READ_ERRORS, on_disk
from hashee_sdk.importers.json_records import Record, read_records
from hashee_sdk.importers.loose import obj, string

_OPENING_RECORDS = 50
_NAME_CHARS = 200
"""Claude Code cuts a longer project name here, and adds a hash."""


def transcripts_for(folder: Path) -> Iterator[Path]:
    """The newest first."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "sessions"
    project = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    pattern = project if len(project) <= _NAME_CHARS else project[:_NAME_CHARS] + "*"
    named = {path for path in claude.glob(f"{pattern}/*.jsonl") if not path.name.startswith("agent-")}
    logs = [path for path in (*named, *codex.rglob("rollout-*.jsonl")) if path.is_file()]
    for path in sorted(logs, key=lambda path: path.stat().st_mtime, reverse=True):
        # Several folders share one project name, such as a.b and a-b, so the log itself has the last word.
        ran_in = _working_folder(path)
        if Path(ran_in).resolve() == folder if ran_in else path in named:
            yield path


def _working_folder(path: Path) -> str:
    try:
        for record in islice(
            read_records(on_disk(str(path), str(path), 0, "utf-8-sig"), ""), _OPENING_RECORDS
        ):
            value = obj(record.value) if isinstance(record, Record) else {}
            if folder := string(value.get("cwd") or obj(value.get("payload")).get("cwd")):
                return folder.replace("\0", "")
    except READ_ERRORS:
        pass
    return ""
