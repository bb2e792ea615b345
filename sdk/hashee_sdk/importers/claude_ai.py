"""Claude.ai's data export."""

import re
from functools import partial

from hashee_sdk.formats.items import Json
from hashee_sdk.importers import blocks
from hashee_sdk.importers.files import File
from hashee_sdk.importers.json_records import Record
from hashee_sdk.importers.loose import branch, milliseconds, moment, name, objects, paragraphs, string
from hashee_sdk.importers.model import Found
from hashee_sdk.importers.transcript import Transcript

_PASTED = re.compile(r"(?:paste(?:-\d+)?\.txt)?")
_ARTIFACT = re.compile(r"<antArtifact\b([^<>]*)>(.*?)(?:</antArtifact>|\Z)", re.DOTALL | re.IGNORECASE)
_TITLE = re.compile(r'\btitle="([^"]*)"')


def recognises(record: Json) -> bool:
    return "chat_messages" in record


def read(file: File, record: Record) -> Found:
    chat = record.value
    identity = name(chat.get("uuid") or chat.get("conversation_id"))
    key = ("claude.ai", identity) if identity else ("claude.ai", file.location, record.place)
    revised = milliseconds(chat.get("updated_at"))
    load = partial(_session, chat)
    return Found("session", file.path, record.place, key, record.source, load, revised_ms=revised)


def _session(chat: Json) -> Json:
    messages = objects(chat["chat_messages"])
    nodes = {name(message.get("uuid")): message for message in messages}
    if any(name(message.get("parent_message_uuid")) in nodes.keys() - {""} for message in messages[:3]):
        leaf = chat.get("current_leaf_message_uuid")
        messages = branch(nodes, leaf, "parent_message_uuid", lambda message: message.get("created_at"))
    transcript = Transcript("Claude")
    transcript.model = string(chat.get("model"))
    for message in messages:
        transcript.time = moment(message.get("created_at")) or transcript.time
        content = objects(message.get("content"))
        # The flat text may have thinking and tool output mixed in, so it is only a last resort.
        if not blocks.texts(content) and all(block.get("type") == "text" for block in content):
            content = [{"type": "text", "text": string(message.get("text") or message.get("content"))}]
        sender = string(message.get("sender")).strip().lower()
        if sender in ("human", "user"):
            _add_prompt(transcript, message, content)
        elif sender == "assistant":
            blocks.add_reply(transcript, [part for block in content for part in _split_artifacts(block)])
        else:
            transcript.system(blocks.text_of(content))
    return transcript.finish(string(chat.get("name")))


def _add_prompt(transcript: Transcript, message: Json, content: list[Json]) -> None:
    """Pasted text is part of what the person wrote; an uploaded file's text is a file body."""
    typed, uploaded, names = blocks.texts(content), [], []
    for attachment in objects(message.get("attachments")) + objects(message.get("files")):
        file_name, text = string(attachment.get("file_name")), string(attachment.get("extracted_content"))
        if _PASTED.fullmatch(file_name):
            typed.append(text)
        else:
            names.append(file_name)
            uploaded.append(text and f"{file_name}\n\n{text}")
    transcript.user(
        paragraphs(*typed),
        injected=paragraphs(*uploaded),
        images=blocks.images_of(content),
        attached="Attached: " + ", ".join(names) if names else "",
    )


def _split_artifacts(block: Json) -> list[Json]:
    """Older chats have an artifact inside the text; give it the form that newer ones have."""
    pieces = _ARTIFACT.split(string(block.get("text"))) if block.get("type") == "text" else []
    if len(pieces) < 2:
        return [block]
    parts: list[Json] = [{"type": "text", "text": pieces[0].strip()}]
    for attributes, body, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        title = _TITLE.search(attributes)
        arguments = {"command": "create", "title": title[1] if title else "", "content": body.strip("\n")}
        parts.append({"type": "tool_use", "name": "artifacts", "input": arguments})
        parts.append({"type": "text", "text": after.strip()})
    return parts
