"""The two vocabularies that the formats share: Anthropic's content blocks and OpenAI's response items."""

import re
from typing import Any

from hashee_sdk.file_bodies import parse_arguments
from hashee_sdk.formats.items import Json
from hashee_sdk.importers.loose import as_text, name, obj, objects, paragraphs, string
from hashee_sdk.importers.transcript import Transcript

_TEXT_TYPES = (None, "text", "input_text", "output_text", "Text")
_FAILED = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Exit code:|Process exited with code) -?[1-9]"
    r"|apply_patch verification failed|(?:patch|exec command) rejected|Script (?:failed|error)|aborted\b"
)


def texts(content: Any) -> list[str]:
    """The visible text of content that is null, a string or a list of parts."""
    if not isinstance(content, list):
        content = [content]
    found = (
        part.get("text") or part.get("refusal")
        if isinstance(part, dict) and part.get("type") in (*_TEXT_TYPES, "refusal")
        else part
        for part in content
    )
    return [text for text in found if text and isinstance(text, str)]


def text_of(content: Any) -> str:
    return paragraphs(*texts(content))


def images_of(content: Any) -> list[str]:
    found = []
    for part in objects(content):
        source, url = obj(part.get("source")), part.get("image_url")
        if part.get("type") == "image" and "data" in source:
            found.append(f"data:{source.get('media_type')};base64,{source['data']}")
        elif url or part.get("type") == "image":
            found.append(string(obj(url).get("url") or url or part.get("url")))
    return found


def add_reply(transcript: Transcript, content: Any, *, continues: bool = False) -> None:
    for block in content if isinstance(content, list) else [content]:
        kind = string(obj(block).get("type"))
        if kind in ("thinking", "reasoning"):
            transcript.think(text_of(block.get("thinking") or block.get("text")))
        elif kind.endswith("tool_use"):
            transcript.call(name(block.get("id")), string(block.get("name")), block.get("input"))
        elif kind.endswith("tool_result"):
            add_result(transcript, block)
        elif (text := text_of(block)) or images_of([block]):
            transcript.say(text, images=images_of([block]), continues=continues)
            continues = True


def add_result(transcript: Transcript, block: Json, changes: list[Json] | None = None) -> None:
    content = block.get("content")
    references = [
        " ".join(string(part.get(field)) for field in ("tool_name", "title", "url")).strip()
        for part in objects(content)
    ]
    transcript.result(
        name(block.get("tool_use_id")),
        as_text(content) if isinstance(content, dict) else text_of(content) or "\n".join(references).strip(),
        failed=block.get("is_error") is True,
        images=images_of(content),
        changes=changes,
    )


def reasoning_of(item: Json) -> list[str]:
    parts = objects(item.get("summary")) + objects(item.get("content"))
    return [string(part.get("text")) for part in parts]


def add_item(transcript: Transcript, item: Json) -> None:
    """Add a response item other than a message. Unknown types are passed over."""
    kind = string(item.get("type"))
    call_id = name(item.get("call_id") or item.get("id"))
    if kind == "reasoning":
        transcript.think(paragraphs(*reasoning_of(item)))
    elif kind in ("function_call", "custom_tool_call"):
        arguments = parse_arguments(item.get("arguments", item.get("input")))
        transcript.call(call_id, string(item.get("name")), arguments)
    elif kind in ("local_shell_call", "web_search_call"):
        transcript.call(call_id, kind.removesuffix("_call"), item.get("action"))
    elif kind.endswith("_call_output"):
        output = item.get("output")
        wrapped = obj(parse_arguments(output))
        failed = wrapped.get("success") is False or bool(obj(wrapped.get("metadata")).get("exit_code"))
        if "output" in wrapped and ("metadata" in wrapped or wrapped is output):
            output = wrapped["output"]
        elif isinstance(output, dict) and "content" in output:
            output = output["content"]
        text = text_of(output) if isinstance(output, list) else as_text(output)
        transcript.result(call_id, text, failed=failed or bool(_FAILED.match(text)), images=images_of(output))
