"""The message model: what a message may hold, which part of it is private, and what may be disclosed."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from hashee_sdk import checks, limits
from hashee_sdk.checks import invalid
from hashee_sdk.errors import HasheeError
from hashee_sdk.file_bodies import WITHHELD, command_text, judge_call, looks_like_file, parse_arguments
from hashee_sdk.formats.items import LATEST_TIME_MS, MESSAGE_ROLES, Json, Parts
from hashee_sdk.masking import mask, mask_json

SHARED_METADATA = ("model", "finishReason", "durationMs", "inputTokens", "outputTokens")
CHANGE_TYPES = ("CREATED", "MODIFIED", "DELETED")
SUMMARY_CHARS = 60

_PRIVATE_FIELDS = ("thinkingContent", "injectedContext")
_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/]++={0,2}")


class Splitter:
    """Splits the messages of one session, in order. It remembers which calls return the text of files."""

    def __init__(self, *, mask_secrets: bool = True, from_start: bool = True) -> None:
        """Unless `from_start`, the result of a call that it never saw may be a file, and is withheld."""
        self._mask_secrets = mask_secrets
        self._returns_file: dict[str, bool] = {}
        self._last_calls_private = self._unseen_private = not from_start

    def split(self, message: Mapping[str, Any], where: str = "message") -> Parts:
        given = checks.fields(message, where, _FIELDS)
        role = given.pop("role", None)
        if role not in MESSAGE_ROLES:
            raise invalid(f"{where}.role", f"expected one of {', '.join(MESSAGE_ROLES)}")
        time_ms = _time_ms(given.pop("createdAt"), f"{where}.createdAt") if "createdAt" in given else None
        given.pop("id", None)
        whole: Json = {"content": ""}
        for name, value in given.items():
            whole[name] = _CHECKS[name](value, f"{where}.{name}")
        shared = {"content": ""} if role == "SYSTEM" else self._shared(role, whole)
        private = {name: value for name, value in whole.items() if shared.get(name) != value}
        return Parts(role, time_ms, shared, private)

    def _shared(self, role: str, whole: Json) -> Json:
        shared = {name: value for name, value in whole.items() if name not in _PRIVATE_FIELDS}
        if "metadata" in shared:
            shared["metadata"] = _shared_metadata(shared["metadata"])
        if shared.get("toolCalls"):
            self._last_calls_private = False
            shared["toolCalls"] = [self._shared_call(call) for call in shared["toolCalls"]]
        if role == "TOOL" and self._is_file_body(shared):
            shared["content"] = WITHHELD
            shared.pop("images", None)
        if self._mask_secrets:
            for name in ("content", "toolCallId", "fileChanges", "metadata"):
                if name in shared:
                    shared[name] = mask_json(shared[name])
        return shared

    def _shared_call(self, call: Json) -> Json:
        parsed = parse_arguments(call.get("arguments"))
        arguments, private_result = judge_call(call["name"], parsed)
        self._last_calls_private |= private_result
        call_id = call.get("id", "")
        self._returns_file[call_id] = private_result or self._returns_file.get(call_id, False)
        shared = call | {"arguments": arguments}
        if self._mask_secrets:
            shared = mask_json(shared, limits.NESTING + 1)
        if shared["arguments"] == parsed:
            # Keep the caller's spelling, so that an innocent call needs no private copy.
            shared = {name: call[name] if name == "arguments" else shared[name] for name in call}
        return shared

    def _is_file_body(self, result: Json) -> bool:
        call_id = result.get("toolCallId")
        private = (
            self._returns_file.get(call_id, self._unseen_private) if call_id else self._last_calls_private
        )
        return bool(result["content"] or result.get("images")) and (
            private or looks_like_file(result["content"])
        )


def is_image(value: Any) -> bool:
    return isinstance(value, str) and bool(_IMAGE.fullmatch(value))


def _time_ms(value: Any, field: str) -> int:
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value.upper())
    except (AttributeError, TypeError, ValueError):
        raise invalid(field, "expected an RFC 3339 time, such as 2026-01-31T09:30:00Z") from None
    if moment.utcoffset() is None:
        raise invalid(field, "the time needs a time zone")
    time_ms = round(moment.timestamp() * 1000)
    if not 0 <= time_ms <= LATEST_TIME_MS:
        raise invalid(field, "expected a time between the years 1970 and 9999")
    return time_ms


def _check_flag(value: Any, field: str) -> bool:
    if not isinstance(value, bool):
        raise invalid(field, "expected true or false")
    return value


def _check_call(value: Any, field: str) -> Json:
    call = checks.fields(value, field, ("id", "name", "arguments", "summary"))
    if not call.get("name"):
        raise invalid(f"{field}.name", "a tool call needs a name")
    return {
        name: (checks.json_value if name == "arguments" else checks.text)(item, f"{field}.{name}")
        for name, item in call.items()
    }


def _check_change(value: Any, field: str) -> Json:
    change = checks.fields(value, field, ("path", "type", "linesAdded", "linesDeleted"))
    change["path"] = checks.text(change.get("path"), f"{field}.path")
    if change.get("type") not in CHANGE_TYPES:
        raise invalid(f"{field}.type", f"expected one of {', '.join(CHANGE_TYPES)}")
    for name in ("linesAdded", "linesDeleted"):
        if name in change and not _is_count(change[name]):
            raise invalid(f"{field}.{name}", "expected a whole number, 0 or more")
    return change


def _check_image(value: Any, field: str) -> str:
    if isinstance(value, str) and len(value.partition(",")[2]) * 3 // 4 > limits.IMAGE_BYTES + 2:
        raise HasheeError(
            "PAYLOAD_TOO_LARGE", f"{field}: an image may hold {limits.IMAGE_BYTES // limits.MIB} MiB at most."
        )
    if not is_image(value):
        raise invalid(field, "expected a base64 data: URI of a PNG, JPEG, GIF or WebP image")
    return str(value)


def _check_metadata(value: Any, field: str) -> Any:
    if not isinstance(value, Mapping):
        raise invalid(field, f"expected an object, not {type(value).__name__}")
    return checks.json_value(value, field)


def _each(check: Callable[[Any, str], Any]) -> Callable[[Any, str], list[Any]]:
    return lambda value, field: [
        check(item, f"{field}[{index}]") for index, item in enumerate(checks.sequence(value, field))
    ]


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "content": checks.text,
    "thinkingContent": checks.text,
    "injectedContext": checks.text,
    "toolCalls": _each(_check_call),
    "toolCallId": checks.text,
    "isError": _check_flag,
    "fileChanges": _each(_check_change),
    "images": _each(_check_image),
    "metadata": _check_metadata,
}
_FIELDS = dict.fromkeys(("role", *_CHECKS, "createdAt", "id"))


def disclose(shared: Json) -> Json:
    """What a share or an export shows of a message.

    Any client may have sealed `shared`, so nothing about it is assumed: the result is rebuilt from known
    fields of the right types, and masked again.
    """
    get = shared.get
    calls, changes, images, metadata = get("toolCalls"), get("fileChanges"), get("images"), get("metadata")
    return {
        "content": _masked(get("content")),
        "toolCalls": [_disclose_call(call) for call in _objects(calls)] if calls else [],
        "toolCallId": _masked(get("toolCallId")) or None,
        "isError": get("isError") is True,
        "fileChanges": [_disclose_change(c) for c in _objects(changes) if _is_change(c)] if changes else [],
        "images": list(filter(is_image, images)) if isinstance(images, list) else [],
        "metadata": mask_json(_shared_metadata(metadata)) if isinstance(metadata, dict) else {},
    }


def step_summary(call: Json) -> str:
    """One short line that says what a tool call did; empty if nothing in the call says so."""
    arguments = parse_arguments(call.get("arguments"))
    named = arguments if isinstance(arguments, dict) else {}
    for candidate in (call.get("summary"), named.get("command"), named.get("path"), named.get("query")):
        if words := mask(command_text(candidate)).split(maxsplit=SUMMARY_CHARS):
            line = " ".join(words[:SUMMARY_CHARS])
            return line if len(line) <= SUMMARY_CHARS else line[: SUMMARY_CHARS - 1] + "…"
    return ""


def _masked(value: Any) -> str:
    return mask(value) if isinstance(value, str) else ""


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _is_change(change: Json) -> bool:
    return isinstance(change.get("path"), str) and change.get("type") in CHANGE_TYPES


def _shared_metadata(metadata: Json) -> Json:
    return {
        name: value
        for name, value in metadata.items()
        if name in SHARED_METADATA and isinstance(value, str | int | float)
    }


def _disclose_call(call: Json) -> Json:
    name = _masked(call.get("name"))
    arguments = judge_call(name, parse_arguments(call.get("arguments"))).arguments
    return {
        "id": _masked(call.get("id")),
        "name": name,
        "arguments": {} if arguments is None else mask_json(arguments),
        "summary": _masked(call.get("summary")),
    }


def _disclose_change(change: Json) -> Json:
    added, deleted = change.get("linesAdded"), change.get("linesDeleted")
    return {
        "path": mask(change["path"]),
        "type": change["type"],
        "linesAdded": added if _is_count(added) else 0,
        "linesDeleted": deleted if _is_count(deleted) else 0,
    }
