"""Open WebUI's chat export."""

import contextlib
import html
import json
import re
from functools import partial
from typing import Any

from hashee_sdk.formats.items import Json
from hashee_sdk.importers import blocks
from hashee_sdk.importers.files import File
from hashee_sdk.importers.json_records import Record
from hashee_sdk.importers.loose import as_text, branch, milliseconds, moment, name, obj, objects, string
from hashee_sdk.importers.model import Found
from hashee_sdk.importers.transcript import Transcript

_DETAILS = re.compile(r'<details((?:\s+[\w-]+="[^"]*")++)\s*>(.*?)(?:</details>|\Z)', re.DOTALL)
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


def recognises(record: Json) -> bool:
    chat = obj(record.get("chat"))
    return "messages" in chat or "messages" in obj((chat or record).get("history"))


def read(file: File, record: Record) -> Found:
    wrapper = record.value
    chat = obj(wrapper.get("chat")) or wrapper
    first = next(iter(obj(obj(chat.get("history")).get("messages"))), "")
    identity = name(wrapper.get("id") or chat.get("id"))
    key = (identity,) if identity else (first, str(chat.get("timestamp")))
    if not identity and not (first and chat.get("timestamp")):
        key = (file.location, record.place)
    revised = milliseconds(wrapper.get("updated_at"))
    load = partial(_session, wrapper, chat)
    return Found(
        "session", file.path, record.place, ("open-webui", *key), record.source, load, revised_ms=revised
    )


def _session(wrapper: Json, chat: Json) -> Json:
    history = obj(chat.get("history"))
    nodes = obj(history.get("messages"))
    messages = branch(nodes, history.get("currentId"), "parentId", lambda message: message.get("timestamp"))
    transcript = Transcript("Open WebUI")
    transcript.time = moment(wrapper.get("created_at") or chat.get("timestamp"))
    transcript.system(string(obj(chat.get("params")).get("system") or chat.get("system")))
    for message in messages or objects(chat.get("messages")):
        transcript.time = moment(message.get("timestamp")) or transcript.time
        transcript.model = string(message.get("model"))
        text, files = blocks.text_of(message.get("content")), objects(message.get("files"))
        if message.get("role") == "user":
            names = ", ".join(filter(None, (string(file.get("name")) for file in files)))
            transcript.user(text, images=blocks.images_of(files), attached=names and f"Attached: {names}")
        elif message.get("role") == "assistant":
            _add_reply(transcript, text, objects(message.get("output")))
            transcript.say("", images=blocks.images_of(files))
        else:
            transcript.system(text)
    title = string(wrapper.get("title") or chat.get("title"))
    return transcript.finish(title) | {"archived": wrapper.get("archived") is True}


def _add_reply(transcript: Transcript, text: str, output: list[Json]) -> None:
    """Newer versions keep the reply as typed items too, which say more than its markup does."""
    if any(item.get("type") == "message" for item in output):
        for item in output:
            if item.get("type") == "message":
                blocks.add_reply(transcript, item.get("content"))
            else:
                blocks.add_item(transcript, item)
        return
    at = 0
    for match in _DETAILS.finditer(text):
        attributes = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(match[1])}
        if "type" not in attributes:
            continue  # The model's own markup.
        transcript.say(text[at : match.start()].strip(), continues=at > 0)
        at = match.end()
        body = html.unescape(match[2].partition("</summary>")[2] or match[2]).strip()
        if attributes["type"] == "tool_calls":
            call_id = attributes.get("id", "")
            transcript.call(
                call_id, attributes.get("name", ""), _unwrapped(attributes.get("arguments", "{}"))
            )
            transcript.result(call_id, as_text(_unwrapped(attributes.get("result", body))))
        elif attributes["type"] == "code_interpreter":
            transcript.call("", "code_interpreter", {"code": body})
            transcript.result("", as_text(_unwrapped(attributes.get("output", ""))))
        else:
            transcript.think(re.sub(r"(?m)^> ?", "", body))
    transcript.say(text[at:].strip() if at else text, continues=at > 0)


def _unwrapped(value: Any) -> Any:
    """Attributes hold JSON, often encoded twice."""
    with contextlib.suppress(TypeError, ValueError):
        value = json.loads(value)
        value = json.loads(value)
    return value
