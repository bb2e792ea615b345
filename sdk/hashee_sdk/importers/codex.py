"""Codex's rollout logs."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

from hashee_sdk.formats.items import Json
from hashee_sdk.importers import blocks
from hashee_sdk.importers.files import File
from hashee_sdk.importers.loose import moment, name, obj, paragraphs, string, take_tags
from hashee_sdk.importers.model import Found
from hashee_sdk.importers.transcript import Transcript

_WRAPPERS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_INJECTED_TAGS = (
    r"\w+_context",
    r"\w+[_ ]instructions",
    r"\w+_notification",
    r"recommended_\w+",
    "INSTRUCTIONS",
    "skills?",
    "turn_aborted",
    "user_action",
    "user_shell_command",
    "collaboration_mode",
    "hook_prompt",
    "system-reminder",
    "image",
)
_AGENTS_FILE = "# AGENTS.md instructions"
_NOT_TYPED = ("Another language model started to solve this problem", "Warning: apply_patch was requested")
_REQUEST_HEADING = "## My request for Codex:"


class _Input(NamedTuple):
    is_event: bool
    typed: str
    injected: str
    images: list[str]
    time: datetime | None


def recognises(record: Json) -> bool:
    """The first versions wrote bare items after a line with the session's id."""
    wrapped = record.get("type") in _WRAPPERS and "payload" in record
    return wrapped or "record_type" in record or record.keys() >= {"id", "timestamp", "instructions"}


def read(file: File, records: list[Json], source: bytes) -> Iterator[Found]:
    metas = (obj(record.get("payload")) for record in records if record.get("type") == "session_meta")
    meta = next(metas, {} if "type" in records[0] else records[0])
    spawn = obj(obj(obj(meta.get("source")).get("subagent")).get("thread_spawn"))
    parent = name(spawn.get("parent_thread_id"))
    key = ("codex", name(meta.get("id")) or file.location)
    load = partial(_session, meta, records)
    yield Found("session", file.path, "", key, source, load, parent=("codex", parent) if parent else ())


def _session(meta: Json, records: list[Json]) -> Json:
    reader = _Reader()
    reader.transcript.time = moment(meta.get("timestamp") or records[0].get("timestamp"))
    reader.transcript.system(blocks.text_of(meta.get("base_instructions") or meta.get("instructions")))
    for record in records:
        reader.add(record)
    reader.end_input()
    return reader.transcript.finish(reader.title)


class _Reader:
    """Depending on the version, each message is logged as an item, as an event, or as both."""

    def __init__(self) -> None:
        self.transcript = Transcript("Codex")
        self.title = ""
        self._inputs: list[_Input] = []
        self._unechoed: Counter[tuple[bool, str]] = Counter()

    def add(self, record: Json) -> None:
        item = obj(record.get("payload", record))
        is_event = record.get("type") == "event_msg"
        if is_event and item.get("type") == "item_completed":
            item = obj(item.get("item"))
        kind = string(item.get("type"))
        role = None if is_event else item.get("role")
        texts = blocks.texts(item.get("message") or item.get("content"))
        time = moment(record.get("timestamp") or item.get("timestamp")) or self.transcript.time

        if record.get("type") == "turn_context":
            self.transcript.model = string(item.get("model")) or self.transcript.model
        elif kind == "thread_name_updated":
            self.title = string(item.get("thread_name"))
        elif role == "user" or kind in ("user_message", "UserMessage"):
            attached = item.get("images") if isinstance(item.get("images"), list) else []
            images = blocks.images_of(item.get("content")) or [string(image) for image in attached or ()]
            if item.get("kind") in (None, "plain"):
                self._inputs.append(_Input(is_event, *_prompt(texts), images, time))
        elif role == "assistant" or kind in ("agent_message", "AgentMessage"):
            self._start_output(time)
            if self._is_new(is_event, paragraphs(*texts)):
                self.transcript.say(paragraphs(*texts))
        elif role or record.get("type") == "compacted":
            self.transcript.system(paragraphs(*texts))
        elif kind == "reasoning" or kind in ("agent_reasoning", "agent_reasoning_raw_content"):
            self._start_output(time)
            for text in [string(item.get("text"))] if is_event else blocks.reasoning_of(item):
                if self._is_new(is_event, text):
                    self.transcript.think(text)
        elif kind in ("thread_rolled_back", "task_complete", "turn_aborted"):
            self.end_input()
            turns = item.get("num_turns")
            self.transcript.rewind(turns if isinstance(turns, int) else 0)
        elif not is_event and "_call" in kind:
            self._start_output(time)
            blocks.add_item(self.transcript, item)

    def end_input(self) -> None:
        """Where a turn has events, they alone say what was typed; other user items were injected."""
        inputs, self._inputs = self._inputs, []
        events = [entry for entry in inputs if entry.is_event]
        for entry in inputs:
            self.transcript.time = entry.time
            if entry.is_event or not events:
                self.transcript.user(entry.typed, injected=entry.injected, images=entry.images)
            elif any(entry.typed.split() == event.typed.split() for event in events):
                if all(entry.injected != event.injected for event in events):
                    self.transcript.system(entry.injected)
            else:
                self.transcript.system(paragraphs(entry.injected, entry.typed))
        if inputs:
            self._unechoed.clear()

    def _start_output(self, time: datetime | None) -> None:
        self.end_input()
        self.transcript.time = time

    def _is_new(self, is_event: bool, text: str) -> bool:
        words = "".join(text.split())
        if self._unechoed[not is_event, words]:
            self._unechoed[not is_event, words] -= 1
            return False
        self._unechoed[is_event, words] += 1
        return True


def _prompt(texts: list[str]) -> tuple[str, str]:
    typed, injected = [], []
    for text in texts:
        start = text.lstrip()
        if start.startswith(_AGENTS_FILE):
            preamble, closing, text = text.rpartition("</INSTRUCTIONS>")
            preamble, text = (preamble + closing, text) if closing else (text, "")
            injected.append(preamble)
        elif start.startswith(_NOT_TYPED) or start.strip() == "</image>":
            injected.append(text)
            continue
        preamble, heading, text = text.rpartition(_REQUEST_HEADING)
        text, tags = take_tags(text, _INJECTED_TAGS)
        if not heading and start.startswith("# Context from my IDE setup"):
            preamble, text = text, ""
        typed.append(text.strip())
        injected += preamble.strip(), tags
    return paragraphs(*typed), paragraphs(*injected)
