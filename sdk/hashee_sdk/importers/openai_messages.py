"""Lists of messages as chat APIs take them: one list a file, or one on each line."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from hashee_sdk.file_bodies import parse_arguments
from hashee_sdk.formats.items import Json
from hashee_sdk.importers import blocks
from hashee_sdk.importers.files import File
from hashee_sdk.importers.json_records import Record
from hashee_sdk.importers.loose import as_text, moment, name, obj, objects, string, take_tags
from hashee_sdk.importers.model import Found
from hashee_sdk.importers.transcript import Transcript


def recognises(record: Json) -> bool:
    """Whether this is one message."""
    return isinstance(record.get("role"), str) and record.keys() & {"content", "tool_calls"} != set()


def holds_messages(record: Json) -> bool:
    return any(map(recognises, objects(record.get("messages"))))


def read(file: File, records: list[Json], source: bytes) -> Iterator[Found]:
    yield read_list(file, Record("", {"messages": records}, source), Counter())


def read_list(file: File, record: Record, seen: Counter[str]) -> Found:
    """These have no ids. A list that opens the same way in the same file is taken to be the same one."""
    prompts = (m.get("content") for m in objects(record.value["messages"]) if m.get("role") == "user")
    opening = blocks.text_of(next(prompts, None))
    seen[opening] += 1
    key = ("messages", file.location, opening, str(seen[opening]))
    return Found("session", file.path, record.place, key, record.source, partial(_session, record.value))


def _session(chat: Json) -> Json:
    transcript = Transcript()
    transcript.model = string(chat.get("model"))
    transcript.system(blocks.text_of(chat.get("system") or chat.get("instructions")))
    for message in objects(chat["messages"]):
        role, content = string(message.get("role")).lower(), message.get("content")
        transcript.time = moment(message.get("timestamp") or message.get("created_at"))
        if role in ("user", "human"):
            for block in objects(content):
                if block.get("type") == "tool_result":
                    blocks.add_result(transcript, block)
            typed, injected = take_tags(blocks.text_of(content), ("system-reminder", "environment_details"))
            transcript.user(typed, injected=injected, images=blocks.images_of(content))
        elif role == "assistant":
            _add_reply(transcript, message)
        elif role in ("tool", "function"):
            text = blocks.text_of(content) if isinstance(content, list) else ""
            transcript.result(name(message.get("tool_call_id")), text or as_text(content))
        elif role:
            transcript.system(blocks.text_of(content))
        else:
            blocks.add_item(transcript, message)
    return transcript.finish(string(chat.get("title")))


def _add_reply(transcript: Transcript, message: Json) -> None:
    thinking = message.get("reasoning_content") or message.get("reasoning") or message.get("thinking")
    transcript.think(blocks.text_of(thinking))
    if message.get("channel") == "analysis":
        transcript.think(blocks.text_of(message.get("content")))
    else:
        blocks.add_reply(transcript, message.get("content") or message.get("refusal"))
    for call in objects(message.get("tool_calls")) or objects([message.get("function_call")]):
        function = obj(call.get("function") or call.get("custom")) or call
        arguments = parse_arguments(function.get("arguments", function.get("input")))
        transcript.call(name(call.get("id")), string(function.get("name")), arguments)
