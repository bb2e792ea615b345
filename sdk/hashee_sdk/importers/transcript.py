"""Builds a session in the common message model, from what a format's reader comes across, in order."""

import re
from collections.abc import Sequence
from datetime import datetime

from hashee_sdk import limits
from hashee_sdk.checks import well_formed
from hashee_sdk.formats.items import Json
from hashee_sdk.importers import steps
from hashee_sdk.importers.loose import paragraphs, take_tags
from hashee_sdk.importers.model import UnreadableError
from hashee_sdk.masking import mask
from hashee_sdk.messages import is_image

TITLE_CHARS = 80

_THINKING_TAGS = ("think", "thinking", "antThinking", "antthinking", "thought", "reasoning")
_THINKING_MARKS = re.compile(rf"</?(?:{'|'.join(_THINKING_TAGS)})>")
_LONE_CLOSE = re.compile(r"(?<!`)</think>")
_OVERWRITTEN = re.compile(r"The file .{1,1000}? has been (?:updated|overwritten)")
_REMINDERS = ("system-reminder",)


class Transcript:
    def __init__(self, agent: str = "") -> None:
        self.agent = agent
        self.messages: list[Json] = []
        self.time: datetime | None = None
        """Stamped on each message that is added; likewise `model`, on replies."""
        self.model = ""
        self._thinking: list[str] = []
        self._calls: dict[str, Json] = {}
        self._callers: dict[str, Json] = {}
        self._changes: dict[str, list[Json]] = {}
        self._unanswered: dict[str, None] = {}

    def user(self, text: str, *, injected: str = "", images: Sequence[str] = (), attached: str = "") -> None:
        """`attached` names what came with the message, and stands in where nothing was typed."""
        self._flush_thinking()
        shown = _fitting(images)
        if not text.strip() and not shown:
            if not (attached or images):
                return self.system(injected)
            text = f"[{attached or 'Image'}]"
        self._add("USER", text, injectedContext=injected, images=shown)
        return None

    def system(self, text: str) -> None:
        if text.strip():
            self._add("SYSTEM", text)

    def think(self, text: str) -> None:
        if text.strip():
            self._thinking.append(text.strip())

    def say(self, text: str, *, images: Sequence[str] = (), continues: bool = False) -> None:
        """`continues` joins the text to the reply before it, unless that has called a tool."""
        if "<" in text:
            text, thinking = take_tags(text, _THINKING_TAGS)
            # Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
            if close := _LONE_CLOSE.search(text):
                text, thinking = text[close.end() :].lstrip(), paragraphs(text[: close.start()], thinking)
            self.think(_THINKING_MARKS.sub("", thinking))
        shown = _fitting(images)
        if not text.strip() and not shown:
            return
        reply = self._reply(continues and not shown and not self._last_has_calls())
        reply["content"] = paragraphs(reply["content"], text)
        if shown:
            reply["images"] = shown

    def call(self, call_id: str, name: str, arguments: object) -> None:
        call_id = call_id or f"call-{len(self._calls) + 1}"
        call: Json = {"id": call_id, "name": name or "tool", "arguments": arguments}
        if summary := steps.summarise(call["name"], arguments):
            call["summary"] = summary
        reply = self._reply(True)
        reply.setdefault("toolCalls", []).append(call)
        self._settle(call_id)  # Some programs number their calls afresh in each turn.
        self._calls[call_id], self._callers[call_id] = call, reply
        self._changes[call_id] = steps.changes(call["name"], arguments)
        self._unanswered[call_id] = None

    def result(
        self,
        call_id: str,
        text: str,
        *,
        failed: bool = False,
        images: Sequence[str] = (),
        changes: list[Json] | None = None,
    ) -> None:
        """Without `call_id` it answers the oldest open call. `changes` replaces what the call suggested."""
        call_id = call_id or next((key for key in self._unanswered if self._is_current(key)), "")
        if call_id not in self._calls:
            # With no call to judge it by, this may be the text of a file.
            return self.system(text)
        self._unanswered.pop(call_id, None)
        if failed or changes is not None:
            self._changes[call_id] = [] if failed else changes or []
        elif _OVERWRITTEN.match(text):
            self._changes[call_id] = [change | {"type": "MODIFIED"} for change in self._changes[call_id]]
        text, injected = take_tags(text, _REMINDERS)
        self._add(
            "TOOL",
            text,
            toolCallId=call_id,
            isError=failed,
            injectedContext=injected,
            images=_fitting(images),
        )
        return None

    def rewind(self, turns: int) -> None:
        starts = [at for at, message in enumerate(self.messages) if message["role"] == "USER"]
        if turns > 0 and starts:
            del self.messages[starts[-min(turns, len(starts))] :]
            self._thinking.clear()

    def finish(self, title: str = "") -> Json:
        self._flush_thinking()
        for call_id in list(self._changes):
            self._settle(call_id)
        if all(message["role"] == "SYSTEM" for message in self.messages):
            raise UnreadableError("the conversation has no messages")
        return {"title": title.strip() or self._title(), "agentName": self.agent, "messages": self.messages}

    def _title(self) -> str:
        prompts = [
            m["content"].strip() for m in self.messages if m["role"] == "USER" and m["content"].strip()
        ]
        # A bare slash command says little about what followed.
        prompt = next((p for p in prompts if not re.fullmatch(r"/\S+", p)), prompts[0] if prompts else "")
        line = " ".join(mask(well_formed(prompt)).partition("\n")[0].split()) or "Untitled conversation"
        if len(line) <= TITLE_CHARS:
            return line
        cut = line.rfind(" ", TITLE_CHARS * 3 // 4, TITLE_CHARS)
        return line[: cut if cut > 0 else TITLE_CHARS - 1] + "…"

    def _add(self, role: str, content: str, **fields: object) -> Json:
        message: Json = {"role": role, "content": content}
        if self.time:
            message["createdAt"] = self.time
        for name, value in fields.items():
            if value:
                message[name] = value
        self.messages.append(message)
        return message

    def _reply(self, join: bool) -> Json:
        if join and self.messages and self.messages[-1]["role"] == "ASSISTANT":
            reply = self.messages[-1]
        else:
            reply = self._add("ASSISTANT", "", metadata=self.model and {"model": self.model})
        if self._thinking:
            reply["thinkingContent"] = paragraphs(reply.get("thinkingContent", ""), *self._thinking)
            self._thinking.clear()
        return reply

    def _flush_thinking(self) -> None:
        """Thinking that led to no reply is kept, without leaving an empty reply for others to see."""
        if self._thinking:
            self._add("SYSTEM", "", thinkingContent=paragraphs(*self._thinking))
            self._thinking.clear()
        self._unanswered.clear()

    def _last_has_calls(self) -> bool:
        return bool(self.messages) and "toolCalls" in self.messages[-1]

    def _is_current(self, call_id: str) -> bool:
        latest = next((m for m in reversed(self.messages) if m["role"] == "ASSISTANT"), None)
        return self._callers[call_id] is latest

    def _settle(self, call_id: str) -> None:
        if changes := self._changes.pop(call_id, None):
            self._callers[call_id].setdefault("fileChanges", []).extend(changes)


def _fitting(images: Sequence[str]) -> list[str]:
    """The images that travel inside a message. Remote ones are never fetched."""
    kept, room = [], limits.IMAGE_BYTES * 4 // 3
    for image in images:
        if len(image) <= room and is_image(image):
            kept.append(image)
            room -= len(image)
    return kept
