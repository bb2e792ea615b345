"""What a run of messages did to each file."""

from collections.abc import Iterable
from typing import Any


class FileChanges:
    """Merges disclosed file changes by path, in the order in which the paths first occur."""

    def __init__(self) -> None:
        self.by_path: dict[str, dict[str, Any]] = {}
        self._created: set[str] = set()

    def add(self, changes: Iterable[dict[str, Any]]) -> None:
        for change in changes:
            path = change["path"]
            if not (merged := self.by_path.get(path)):
                self.by_path[path] = dict(change)
                if change["type"] == "CREATED":
                    self._created.add(path)
                continue
            survives_as = "CREATED" if path in self._created else "MODIFIED"
            merged["type"] = "DELETED" if change["type"] == "DELETED" else survives_as
            merged["linesAdded"] += change["linesAdded"]
            merged["linesDeleted"] += change["linesDeleted"]
