"""Reading JSON whose every field may be missing, null or of another type."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from hashee_sdk.formats.items import Json

_YEAR_5000_S = 95_617_584_000


def obj(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def name(value: Any) -> str:
    """An id, which some programs write as a number."""
    return str(value) if isinstance(value, str | int) else ""


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def moment(value: Any) -> datetime | None:
    """Read ISO text, or seconds, milliseconds or microseconds since 1970."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            value = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        for seconds in (value, value / 1e3, value / 1e6):
            if 0 < seconds < _YEAR_5000_S:
                return datetime.fromtimestamp(seconds, UTC)
    except (TypeError, ValueError, OverflowError):
        pass
    return None


def milliseconds(value: Any) -> int:
    time = moment(value)
    return round(time.timestamp() * 1000) if time else 0


def branch(nodes: Mapping[str, Any], leaf: Any, parent_field: str, time: Callable[[Json], Any]) -> list[Json]:
    """The nodes from the root to `leaf`, or to the newest leaf if that is unknown."""
    at = name(leaf)
    if at not in nodes:
        parents = {name(obj(node).get(parent_field)) for node in nodes.values()}
        leaves = [key for key in reversed(list(nodes)) if key not in parents] or list(nodes)[-1:]
        at = max(leaves, key=lambda key: milliseconds(time(obj(nodes[key]))), default="")
    path: dict[str, Json] = {}
    while at in nodes and at not in path:
        path[at] = obj(nodes[at])
        at = name(path[at].get(parent_field))
    return list(reversed(path.values()))


def take_tags(text: str, names: tuple[str, ...]) -> tuple[str, str]:
    """Split `text` into what is outside the named elements, and the elements themselves.

    A tag that is quoted as code, or is left open in the middle of a line, is only being talked about.
    """
    if "<" not in text:
        return text, ""
    kept, taken = [], []
    unclosed: set[str] = set()
    at = 0
    for match in _opening(names).finditer(text):
        start, closing = match.start(), f"</{match[1]}>"
        if start < at or text[start - 1 : start] == "`":
            continue
        end = -1 if closing in unclosed else text.find(closing, start)
        if end < 0:
            unclosed.add(closing)
            if start and text[start - 1] != "\n":
                continue
        kept.append(text[at:start])
        at = len(text) if end < 0 else end + len(closing)
        taken.append(text[start:at])
    return ("".join([*kept, text[at:]]).strip(), "\n".join(taken)) if taken else (text, "")


@cache
def _opening(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"<({'|'.join(names)})(?:\s[^<>]{{0,2000}})?>")
