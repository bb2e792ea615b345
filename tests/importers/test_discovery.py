"""Folders, ZIPs, streaming and damaged files."""

import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hashee_sdk import limits
from hashee_sdk.importers import json_records
from hashee_sdk.importers.discover import UNKNOWN_FORMAT, Discovery
from hashee_sdk.importers.model import Found, UnreadableError
from tests.cast import split_messages
from tests.importers.sources import ClaudeLog, chatgpt, loaded, result, skips, use, write
from tests.importers.test_agent_logs import META, PATCH, event, item, message
from tests.importers.test_chat_exports import MESSAGES


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_a_folder_leaves_out_dot_folders_and_links(tmp_path):
    for name in ("vault/a.md", "vault/.trash/b.md", "vault/sub/c.md", "vault/d.png", "outside.md"):
        write(tmp_path / name, "text")
    (tmp_path / "vault/link.md").symlink_to(tmp_path / "outside.md")
    assert [note["title"] for note in loaded(tmp_path / "vault")] == ["a", "c"]
    assert len(skips(tmp_path / "vault")) == 2


def test_an_export_zip_in_several_parts(tmp_path):
    parts = {f"conversations-00{n}.json": json.dumps([chatgpt("Hi", chat_id=str(n))]) for n in range(2)}
    path = write(
        tmp_path / "e.zip",
        zipped({"inner.zip": zipped(parts), "user.json": '{"id": 1}', "__MACOSX/a.md": ""}),
    )
    assert len(loaded(path)) == 2
    assert skips(path) == [("", UNKNOWN_FORMAT)]


def test_zips_past_the_limits_are_refused(tmp_path, monkeypatch):
    nested = zipped({"a.zip": zipped({"b.zip": zipped({"a.md": "x"})})})
    assert "nested" in skips(write(tmp_path / "deep.zip", nested))[0][1]
    assert "damaged" in skips(write(tmp_path / "cut.zip", nested[:-30]))[0][1]
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1_000)
    path = write(tmp_path / "big.zip", zipped({"a.md": "x", "b.md": "x" * 1_000}))
    assert not loaded(path)
    assert "unpacks to more" in skips(path)[0][1]


@pytest.mark.parametrize("piece", [1, 7, 64])
def test_streaming_gives_the_same_wherever_a_piece_ends(tmp_path, monkeypatch, piece):
    chats = [chatgpt('é😀 "],[\\', "\udc00", chat_id=str(n), big=10**30, off=False) for n in range(9)]
    path = write(tmp_path / "a.json", json.dumps(chats, indent=1))
    whole = loaded(path)
    monkeypatch.setattr(json_records, "_PIECE_CHARS", piece)
    assert loaded(path) == whole
    assert len(whole) == 9


@pytest.mark.parametrize(
    ("tail", "reason"),
    [
        (', 7, {"a": 1}]', "not a conversation"),
        (', {"mapping": {"a', "ends too soon"),
        ("", "ends too soon"),
        (",\n{nonsense" + " " * 99 + "}]", "not valid JSON"),
        ("," + "[" * 100_000, "nested more than"),
    ],
    ids=range(5),
)
def test_what_comes_before_the_damage_is_kept(tmp_path, tail, reason):
    path = write(tmp_path / "a.json", "[" + json.dumps(chatgpt("Hi")) + tail)
    assert len(loaded(path)) == 1
    assert reason in skips(path)[0][1]


EDIT = use("1", "Edit", file_path="a", old_string="a", new_string="b")
PATCHED = {"filePath": "a", "structuredPatch": [{"lines": ["+a"]}]}
DOCUMENTS = [
    ClaudeLog().user("Hi").reply("Ok", EDIT).user([result("1", [{"text": "x"}])], toolUseResult=PATCHED),
    [
        META,
        message("user", "a"),
        event("user_message", message="a", images=[]),
        item("custom_tool_call", input=PATCH),
    ],
    [chatgpt("a", "b")],
    [
        {
            "uuid": "c",
            "chat_messages": [{"uuid": "1", "sender": "assistant", "content": [EDIT], "attachments": [{}]}],
        }
    ],
    [
        {
            "chat": {
                "history": {
                    "messages": {"1": {"role": "assistant", "content": "a", "output": [{"type": "message"}]}}
                }
            }
        }
    ],
    MESSAGES,
]


def slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


@settings(max_examples=600)
@given(st.sampled_from(DOCUMENTS), st.data())
def test_a_field_of_the_wrong_type_breaks_nothing(tmp_path_factory, document, data):
    document = json.loads(json.dumps(document))
    places = list(slots(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(st.sampled_from([None, 7, 1e400, True, "", "\ud800", [], [[7]], {}, {"a": []}]))
    for entry in Discovery(write(tmp_path_factory.getbasetemp() / "odd.jsonl", document)):
        if isinstance(entry, Found):
            with suppress(UnreadableError):
                assert list(split_messages(entry.load()["messages"]))
