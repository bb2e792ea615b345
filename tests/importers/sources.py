"""Small files in each format, and what the readers make of them."""

import json

from hashee_sdk.importers.discover import Discovery
from hashee_sdk.importers.model import Found, Skip
from hashee_sdk.messages import disclose
from tests.cast import split_messages


def write(path, content):
    """Text and bytes as they are; anything else as JSON, or as JSON Lines if the name says so."""
    if not isinstance(content, str | bytes):
        lines = content if path.suffix == ".jsonl" else [content]
        content = "".join(json.dumps(line) + "\n" for line in lines)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def loaded(path, encoding=None):
    return [entry.load() for entry in Discovery(path, encoding) if isinstance(entry, Found)]


def skips(path):
    return [(entry.place, entry.reason) for entry in Discovery(path) if isinstance(entry, Skip)]


def said(messages):
    """The turns that others can see."""
    spoken = (m for m in messages if m["role"] in ("USER", "ASSISTANT") and m["content"])
    return [(message["role"][0], message["content"]) for message in spoken]


def assert_private(session, word="PRIVATE"):
    """Each mention of `word` is kept, and none of them would be shared."""
    parts = list(split_messages(session["messages"]))
    assert word in json.dumps([part.private for part in parts])
    assert word not in json.dumps([session["title"], *[part.shared for part in parts]])
    assert word not in json.dumps([disclose(part.shared) for part in parts])


def changes(session):
    return [tuple(change.values()) for m in session["messages"] for change in m.get("fileChanges", ())]


def calls(session):
    return [call for message in session["messages"] for call in message.get("toolCalls", ())]


def text(words):
    return {"type": "text", "text": words}


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}


class ClaudeLog(list):
    """Each record hangs from the one before, unless `parent` names another."""

    def add(self, kind, uuid=None, parent=..., **fields):
        parent = (self[-1].get("uuid") if self else None) if parent is ... else parent
        time = f"2026-03-01T10:{len(self) // 60 % 60:02}:{len(self) % 60:02}Z"
        links = {"uuid": uuid or f"r{len(self)}", "parentUuid": parent}
        self.append({"type": kind, **links, "sessionId": "s1", "timestamp": time, **fields})
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks, reply_id=None, **fields):
        content = [text(block) if isinstance(block, str) else block for block in blocks]
        message = {"id": reply_id or f"m{len(self)}", "role": "assistant", "model": "m", "content": content}
        return self.add("assistant", message=message, **fields)


def chatgpt(*turns, chat_id="c1", **fields):
    """A turn is text, said by the user and the assistant in turn, or the fields of a message."""
    mapping = {"n0": {"id": "n0", "message": None, "parent": None}}
    for at, turn in enumerate(turns, 1):
        message = {
            "id": f"n{at}",
            "author": {"role": ("assistant", "user")[at % 2]},
            "create_time": 1.7e9 + at,
        }
        message |= {"content": {"content_type": "text", "parts": [turn]}} if isinstance(turn, str) else turn
        mapping[f"n{at}"] = {"id": f"n{at}", "message": message, "parent": f"n{at - 1}"}
    ending = {"current_node": f"n{len(turns)}", "update_time": 1.7e9 + len(turns)}
    return {"id": chat_id, "title": "A chat", "mapping": mapping, **ending, **fields}
