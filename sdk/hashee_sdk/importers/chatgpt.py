"""ChatGPT's data export."""

import re
from functools import partial
from typing import Any

from hashee_sdk.file_bodies import parse_arguments
from hashee_sdk.formats.items import Json
from hashee_sdk.importers.files import File
from hashee_sdk.importers.json_records import Record
from hashee_sdk.importers.loose import branch, milliseconds, moment, name, obj, objects, paragraphs, string
from hashee_sdk.importers.model import Found
from hashee_sdk.importers.transcript import Transcript

_MARKER = re.compile(r" ?\ue200[^\ue200\ue201]*\ue201| ?【[^【】†]{1,40}†[^【】]*】|[\ue200-\ue206]")
_TEXT_FIELDS = ("text", "result", "content", "user_profile", "user_instructions", "model_set_context")
_MEMORY_TOOLS = ("bio", "personal_context", "user_info")


def recognises(record: Json) -> bool:
    return isinstance(record.get("mapping"), dict)


def read(file: File, record: Record) -> Found:
    chat = record.value
    identity = name(chat.get("conversation_id") or chat.get("id"))
    key = (identity,) if identity else (name(next(iter(chat["mapping"]), "")), str(chat.get("create_time")))
    if not identity and not chat.get("create_time"):
        key = (file.location, record.place)
    revised = milliseconds(chat.get("update_time"))
    load = partial(_session, chat)
    return Found(
        "session", file.path, record.place, ("chatgpt", *key), record.source, load, revised_ms=revised
    )


def _session(chat: Json) -> Json:
    transcript = Transcript("ChatGPT")
    transcript.time = moment(chat.get("create_time"))
    open_call = ""
    for node in branch(chat["mapping"], chat.get("current_node"), "parent", _time):
        if not (message := obj(node.get("message"))):
            continue
        author, content, metadata = (obj(message.get(key)) for key in ("author", "content", "metadata"))
        role, kind = author.get("role"), string(content.get("content_type"))
        recipient = string(message.get("recipient")) or "all"
        text = _text(content)
        transcript.time = moment(message.get("create_time")) or transcript.time
        transcript.model = string(metadata.get("model_slug"))
        if kind in ("thoughts", "reasoning_recap"):
            transcript.think(text)
        elif (
            metadata.get("is_visually_hidden_from_conversation")
            or metadata.get("is_user_system_message")
            or kind.endswith("_editable_context")
            or recipient.startswith(_MEMORY_TOOLS)
            or role not in ("user", "assistant", "tool")
        ):
            transcript.system(text)
            open_call = "" if recipient != "all" else open_call
        elif role == "user":
            open_call = ""
            transcript.user(text, attached=_attached(content, metadata))
        elif role == "tool":
            if "initial_text" in metadata or "summarization_headline" in metadata:
                transcript.think(text)  # The first reasoning models logged their thinking as a tool.
            elif open_call and kind != "tether_quote":
                transcript.result(open_call, _cleaned(text, metadata), failed=kind == "system_error")
            else:
                transcript.system(text)
        elif recipient != "all":
            open_call = name(message.get("id")) or f"call-{len(transcript.messages)}"
            transcript.call(open_call, recipient, parse_arguments(text))
        elif message.get("channel") == "analysis":
            transcript.think(text)
        else:
            open_call = ""
            transcript.say(_cleaned(text, metadata))
    return transcript.finish(string(chat.get("title"))) | {"archived": chat.get("is_archived") is True}


def _time(node: Json) -> Any:
    return obj(node.get("message")).get("create_time")


def _text(content: Json) -> str:
    parts = content.get("parts")
    if isinstance(parts, list):
        return paragraphs(
            *[part if isinstance(part, str) else string(obj(part).get("text")) for part in parts]
        )
    thoughts = [string(thought.get("content")) for thought in objects(content.get("thoughts"))]
    return paragraphs(*thoughts, *[string(content.get(field)) for field in _TEXT_FIELDS])


def _attached(content: Json, metadata: Json) -> str:
    if names := [string(attachment.get("name")) for attachment in objects(metadata.get("attachments"))]:
        return "Attached: " + ", ".join(names)
    return "Image" if objects(content.get("parts")) else ""


def _cleaned(text: str, metadata: Json) -> str:
    """Turn each citation marker into the link or name that it stood for, or else remove it."""
    if text.isascii():
        return text
    references = objects(metadata.get("content_references"))
    shown = {string(reference.get("matched_text")): string(reference.get("alt")) for reference in references}

    def replace(match: re.Match[str]) -> str:
        marker = match[0].lstrip(" ")
        kind, _, rest = marker[1:-1].partition("\ue202")
        words = shown.get(marker, "")
        if not words and kind.endswith("entity") and isinstance(entity := parse_arguments(rest), list):
            words = string(entity[1]) if len(entity) > 1 else ""
        return words and match[0].removesuffix(marker) + words

    return _MARKER.sub(replace, text)
