"""A session as Markdown: its goal, conclusion, key steps and file changes."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import orjson

from conversations.changes import FileChanges
from exports.markdown import code_block, code_span, contained, inline
from exports.wording import Words
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.messages import step_summary

Message = dict[str, Any]


class Document:
    """Takes the messages one by one, and refuses as soon as it knows that the result is too large."""

    def __init__(self, words: Words, *, full: bool) -> None:
        self._words, self._full = words, full
        self._goal: str | None = None
        self._conclusion = ""
        self._steps: list[str] = []
        self._changes = FileChanges()
        self._transcript: list[str] = []
        self._step_count = self._questions = self._bytes = 0
        self.message_count = 0

    def add(self, message: Message) -> None:
        self.message_count += 1
        content = message["content"]
        if message["role"] == "USER":
            self._questions += 1
            if self._goal is None:
                self._spend(content)
                self._goal = content
        elif message["role"] == "ASSISTANT" and content.strip():
            self._conclusion = content
        self._step_count += len(message["toolCalls"])
        self._steps += map(_step, message["toolCalls"][: limits.EXPORT_STEPS - len(self._steps)])
        for change in message["fileChanges"]:
            if change["path"] not in self._changes.by_path:
                self._spend(change["path"])
            self._changes.add([change])
        if self._full:
            _require_room(self._bytes + len(content))
            for block in self._in_full(message):
                self._spend(block)
                self._transcript.append(block)

    def render(self, *, title: str, agent: str | None, created_at: datetime, now: datetime) -> bytes:
        words = self._words
        self._spend(self._conclusion)
        facts = [
            *([words.agent.format(inline(agent))] if agent else []),
            words.created.format(f"{created_at:%Y-%m-%d %H:%M} UTC"),
            words.exported.format(f"{now:%Y-%m-%d %H:%M} UTC"),
            words.rounds.format(self._questions or min(self.message_count, 1)),
        ]
        steps = _bullets(self._steps)
        if self._step_count > len(self._steps):
            steps += "\n\n" + words.more_steps.format(shown=len(self._steps), total=self._step_count)
        sections = {
            words.goal: contained(self._goal or ""),
            words.conclusion: contained(self._conclusion),
            words.steps: steps,
            words.changes: _bullets(map(_change, self._changes.by_path.values())),
        }
        if self._full:
            sections[words.conversation] = "\n\n".join(self._transcript)
        blocks = [f"# {inline(title) or words.untitled}", _bullets(facts)]
        for heading, body in sections.items():
            blocks += f"## {heading}", body if body.strip() else words.nothing
        text = ("\n\n".join(blocks) + "\n").encode()
        _require_room(len(text))
        return text

    def _in_full(self, message: Message) -> Iterator[str]:
        words, content = self._words, message["content"]
        if message["role"] == "TOOL":
            yield f"**{words.failure if message['isError'] else words.result}**"
            yield code_block(content.rstrip("\n"))
        elif content.strip() or message["images"]:
            yield f"**{words.user if message['role'] == 'USER' else words.assistant}**"
            yield contained(content)
        if message["images"]:
            yield words.images.format(len(message["images"]))
        for call in message["toolCalls"]:
            yield f"**{words.call}** {code_span(call['name'])}"
            if isinstance(arguments := call["arguments"], str):
                yield code_block(arguments)
            elif arguments:
                yield code_block(orjson.dumps(arguments, option=orjson.OPT_INDENT_2).decode(), "json")

    def _spend(self, text: str) -> None:
        self._bytes += len(text.encode())
        _require_room(self._bytes)


def _require_room(size: int) -> None:
    if size > limits.EXPORT_BYTES:
        most = limits.EXPORT_BYTES // limits.MIB
        raise HasheeError("EXPORT_TOO_LARGE", f"An export may hold {most} MiB at most. Share a link instead.")


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _step(call: Message) -> str:
    summary = step_summary(call)
    return inline(summary) if call["summary"].strip() else code_span(summary or call["name"][:60])


def _change(change: Message) -> str:
    return f"{code_span(change['path'])} {change['type']} +{change['linesAdded']} -{change['linesDeleted']}"
