"""Markdown notes, as Obsidian and its kind keep them."""

import re
from functools import cache, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from hashee_sdk import limits
from hashee_sdk.formats.items import Json
from hashee_sdk.importers.files import File
from hashee_sdk.importers.model import Found

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SUFFIXES = (".md", ".markdown")
FRONT_MATTER_CHARS = 64 * limits.KIB

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n|)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# A tag runs to the next space or punctuation mark, so that it may be in any script, or be an emoji.
_TAG = re.compile(
    r"(?<![^\s，。、；：！？])#([^\s\x00-,.:-@\[-^`{-~\u2010-\u2027\u3001-\u3011（），；：！？]+)"
)
_CODE_BLOCK = re.compile(r"```|~~~|^[ >]{0,3}(?: {4}|\t|<)", re.MULTILINE)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(?:[^\n]|\n(?!\n)){1,2000}?(?<!`)\1(?!`)|<[a-zA-Z][^<>]*>")


def key(location: str) -> tuple[str, ...]:
    return "note", location


def read(file: File) -> Found:
    data = file.read(limits.ITEM_BYTES)
    load = partial(_note, file, data)
    return Found("note", file.path, "", key(file.location), data, load, in_archive=file.depth > 0)


def _note(file: File, data: bytes) -> Json:
    body = file.decode(data)
    properties: Json = {}
    if (block := _FRONT_MATTER.match(body)) and (parsed := _properties(block[1])) is not None:
        properties, body = parsed, body[block.end() :].lstrip("\n")
    title, tags = PurePath(file.path).stem, []
    for name, value in list(properties.items()):
        if name.lower() == "title" and isinstance(value, str):
            title = properties.pop(name).strip() or title
        elif name.lower() in ("tags", "tag") and not isinstance(value, dict):
            tags += _listed_tags(properties.pop(name))
    return {"title": title, "body": body, "tags": tags + _inline_tags(body), "properties": properties}


def _properties(text: str) -> Json | None:
    """None where the block is no plain mapping. It then stays in the body, so nothing is lost."""
    import yaml

    # The base loader leaves every scalar as it was typed: the tag `no` is not False, nor `010` eight.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    nesting = text.count("[") + text.count("{") + text.count("- -") + text.count("? ")
    if len(text) > FRONT_MATTER_CHARS or nesting > 10 * limits.NESTING:
        return None
    try:
        # A few aliases can stand for gigabytes.
        if "*" in text and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text, loader)):
            return None
        # To YAML, `tags: #a #b` is a comment.
        text = re.sub(r"(?im)^(tags?:[ \t]+|[ \t]*-[ \t]+)(#[^\s#'][^'\n]*)$", r"\1'\2'", text)
        value = yaml.load(text, loader)  # noqa: S506
    except (yaml.YAMLError, RecursionError):
        return None
    return value if isinstance(value, dict) else None if text.strip() else {}


def _listed_tags(value: Any) -> list[str]:
    if isinstance(value, str):
        value = (
            []
            if value in ("null", "~")
            else re.split(r"[,，]" if re.search("[,，]", value) else r"\s", value)
        )
    return [tag.strip().lstrip("#") for tag in value if isinstance(tag, str)]


def _inline_tags(body: str) -> list[str]:
    if "#" not in body or not _TAG.search(body):
        return []
    return [tag.rstrip("/") for tag in _TAG.findall(_prose(body)) if not tag.isdigit()]


def _prose(body: str) -> str:
    """The text outside code. Only a parser can tell an indented block from a nested list."""
    if _CODE_BLOCK.search(body):
        body = "\n".join(token.content for token in _parser().parse(body) if token.type == "inline")
    return _CODE_SPAN.sub("_", body) if "`" in body or "<" in body else body


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])
