"""Claude Code's session logs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hashee_sdk.formats.items import Json
from hashee_sdk.importers import blocks, steps
from hashee_sdk.importers.claude_code_tree import active, chains
from hashee_sdk.importers.files import File
from hashee_sdk.importers.loose import moment, name, obj, objects, paragraphs, string, take_tags
from hashee_sdk.importers.model import Found
from hashee_sdk.importers.transcript import Transcript

_INJECTED_TAGS = (
    "system-reminder",
    r"ide_\w+",
    r"local-command-\w+",
    "bash-stdout",
    "bash-stderr",
    r"[\w-]+-notification",
    r"[\w-]+-hook",
    "teammate-message",
    "command-contents",
)
_NOT_TYPED = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Base directory for this skill:",
    "Stop hook feedback:",
    "Tool loaded.",
)
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "sourceToolUseID")
_TITLES = (("custom-title", "customTitle"), ("ai-title", "aiTitle"), ("summary", "summary"))


def recognises(record: Json) -> bool:
    return (record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)) or (
        "type" in record and ("sessionId" in record or "leafUuid" in record)
    )


def read(file: File, records: list[Json], source: bytes) -> Iterator[Found]:
    # A resumed session starts with records copied from the one before, so the last id is its own.
    ids = (name(record.get("sessionId")) for record in reversed(records) if "message" in record)
    main = ("claude-code", next(filter(None, ids), file.location))
    for chain, linked in sorted((chains(records) or {"": []}).items(), key=lambda pair: bool(pair[0])):
        if chain:
            load = partial(_session, linked, [])
            yield Found("session", file.path, f"side task {chain}", (*main, chain), source, load, parent=main)
        else:
            yield Found("session", file.path, "", main, source, partial(_session, linked, records))


def _session(linked: list[Json], all_records: list[Json]) -> Json:
    transcript = Transcript("Claude Code")
    reply_id = None
    for record in active(linked, lambda record: bool(_prompt(record)[0])):
        kind, message = record.get("type"), obj(record.get("message"))
        attachment = obj(record.get("attachment"))
        transcript.time = moment(record.get("timestamp"))
        if kind == "assistant":
            if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
                transcript.system(blocks.text_of(message.get("content")))
                continue
            transcript.model = string(message.get("model"))
            same = reply_id is not None and reply_id == message.get("id")
            blocks.add_reply(transcript, message.get("content"), continues=same)
            reply_id = message.get("id")
        elif kind == "user" or attachment.get("type") == "queued_command":
            _add_turn(transcript, record)
        elif kind == "system":
            transcript.system(string(record.get("content")))
    return transcript.finish(_title(all_records, linked))


def _add_turn(transcript: Transcript, record: Json) -> None:
    content = _content(record)
    results = [block for block in objects(content) if block.get("type") == "tool_result"]
    for block in results:
        changes = _changes(obj(record.get("toolUseResult"))) if len(results) == 1 else None
        blocks.add_result(transcript, block, changes)
    typed, injected = _prompt(record)
    # A log that opens with /clear has it from the end of the session before.
    if typed == "/clear" and all(message["role"] == "SYSTEM" for message in transcript.messages):
        typed, injected = "", typed
    # In a side task, the agent's brief stands where a person's request would; nobody types after it.
    if record.get("isSidechain") and any(message["role"] == "USER" for message in transcript.messages):
        typed, injected = "", paragraphs(typed, injected)
    if typed or injected or blocks.images_of(content):
        images = [] if _by_machine(record) else blocks.images_of(content)
        transcript.user(typed, injected=injected, images=images)


def _content(record: Json) -> Any:
    return obj(record.get("message")).get("content") or obj(record.get("attachment")).get("prompt")


def _by_machine(record: Json) -> bool:
    attachment = obj(record.get("attachment"))
    return (
        any(record.get(flag) or attachment.get(flag) for flag in _MACHINE_FLAGS)
        or attachment.get("commandMode") not in (None, "prompt")
        or obj(record.get("origin") or attachment.get("origin")).get("kind") not in (None, "human")
    )


def _prompt(record: Json) -> tuple[str, str]:
    """What the person typed, and what was added in their name."""
    if record.get("type") == "assistant":
        return "", ""
    typed, injected = [], []
    machine = _by_machine(record)
    for text in blocks.texts(_content(record)):
        if machine or text.lstrip().startswith(_NOT_TYPED):
            injected.append(text)
            continue
        text, tags = take_tags(text, _INJECTED_TAGS)
        injected.append(tags)
        start = text.lstrip()
        if start.startswith(("<command-name>", "<command-message>")):
            command = _element(text, "command-name") or _element(text, "command-message")
            typed.append(f"/{command.removeprefix('/')} {_element(text, 'command-args')}".strip())
            machine = True  # Any further block is the command's expansion.
        elif start.startswith("<bash-input>"):
            typed.append("!" + _element(text, "bash-input"))
        else:
            typed.append(_element(text, "user-memory-input") if start.startswith("<user-memory-") else text)
    return paragraphs(*typed), paragraphs(*injected)


def _element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _changes(result: Json) -> list[Json] | None:
    path = string(result.get("filePath"))
    if path and result.get("type") == "create" and "content" in result:
        return [steps.change(path, "CREATED", len(steps.lines(string(result["content"]))), 0)]
    hunks = objects(result.get("structuredPatch"))
    if not path or not (hunks or result.get("type") == "update"):
        return None
    signs = [string(line)[:1] for hunk in hunks for line in hunk.get("lines") or ()]
    created = result.get("type") == "create" or result.get("oldString") == result.get("originalFile") == ""
    return [steps.change(path, "CREATED" if created else "MODIFIED", signs.count("+"), signs.count("-"))]


def _title(records: list[Json], linked: list[Json]) -> str:
    # A log may open with summaries of other sessions, which name a record that is not in it.
    own = {name(record.get("uuid")) for record in linked} | {""}
    for kind, field in _TITLES:
        for record in reversed(records):
            if record.get("type") == kind and name(record.get("leafUuid")) in own and record.get(field):
                return string(record[field])
    return ""
