"""ChatGPT, Claude.ai, Open WebUI and lists of messages."""

import html
import json

import pytest

from tests.importers.sources import assert_private, calls, chatgpt, loaded, said, text, write


@pytest.fixture
def read(tmp_path):
    return lambda document: loaded(write(tmp_path / "export.json", document))[0]


def turn(role, kind, recipient="all", metadata=None, **content):
    fields = {"content": {"content_type": kind, **content}, "recipient": recipient, "metadata": metadata}
    return {"author": {"role": role}, **fields}


def test_chatgpt_hides_what_the_person_never_saw(read):
    link = {"matched_text": "\ue200cite\ue202turn0\ue201", "alt": "([a](https://a.test))"}
    answer = 'See \ue200entity\ue202["city","Paris",0]\ue201 \ue200cite\ue202turn0\ue201.'
    answer += "\ue200cite\ue202x\ue201【3†source】"
    session = read(
        chatgpt(
            turn("user", "user_editable_context", user_instructions="PRIVATE"),
            turn("user", "text", parts=["PRIVATE"], metadata={"is_visually_hidden_from_conversation": True}),
            turn("user", "multimodal_text", parts=[{"asset_pointer": "f"}, "Where?"]),
            turn("tool", "tether_quote", text="PRIVATE upload"),
            turn("assistant", "thoughts", thoughts=[{"content": "PRIVATE"}]),
            turn("assistant", "text", "bio", parts=["PRIVATE memory"]),
            turn("assistant", "code", "python", text="1 + 1"),
            turn("tool", "execution_output", text="2"),
            turn(
                "assistant", "text", "canmore.create_textdoc", parts=['{"name": "a", "content": "PRIVATE"}']
            ),
            turn("assistant", "reasoning_recap", content="PRIVATE"),
            turn("assistant", "text", parts=[answer], metadata={"content_references": [link]}),
        )
    )
    assert said(session["messages"]) == [("U", "Where?"), ("A", "See Paris ([a](https://a.test)).")]
    assert (calls(session)[0]["name"], calls(session)[0]["summary"]) == ("python", "1 + 1")
    assert_private(session)


def test_chatgpt_keeps_the_active_branch_however_deep_or_looped(read):
    chat = chatgpt(*map(str, range(5_000)))
    chat["mapping"]["other"] = chat["mapping"]["n2"] | {"id": "other"}
    chat["mapping"]["n0"]["parent"] = "n5000"
    assert [words for _, words in said(read(chat)["messages"])] == list(map(str, range(5_000)))
    assert len(read(chat | {"current_node": "other"})["messages"]) > 1
    assert len(read(chatgpt("a", "b", "c", current_node=None))["messages"]) == 3


def test_claude_ai_reads_blocks_pasted_text_and_the_active_branch(read):
    attachments = [
        {"file_name": "", "extracted_content": "Pasted"},
        {"file_name": "a.pdf", "extracted_content": "PRIVATE"},
    ]
    artifact = '<antThinking>PRIVATE</antThinking>Here:<antArtifact title="Page">PRIVATE</antArtifact>Enjoy'
    content = [{"type": "thinking", "thinking": "PRIVATE"}, text(artifact)]
    messages = [
        {"uuid": "1", "sender": "human", "text": "", "content": [], "attachments": attachments},
        {
            "uuid": "2",
            "parent_message_uuid": "1",
            "sender": "assistant",
            "text": "PRIVATE",
            "content": content,
        },
        {"uuid": "3", "parent_message_uuid": "1", "sender": "assistant", "text": "Retried"},
    ]
    session = read({"uuid": "c", "name": " ", "current_leaf_message_uuid": "2", "chat_messages": messages})
    assert said(session["messages"]) == [("U", "Pasted"), ("A", "Here:"), ("A", "Enjoy")]
    assert (session["title"], calls(session)[0]["summary"]) == ("Pasted", "artifacts Page")
    assert_private(session)


@pytest.mark.parametrize("wrap", [lambda chat: chat, lambda chat: [{"id": "w", "chat": chat}]])
def test_open_webui_takes_details_apart(read, wrap):
    arguments = html.escape(json.dumps(json.dumps({"query": "a > b"})))
    content = (
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; PRIVATE\n</details>\n'
        f'<details type="tool_calls" id="t" name="search" arguments="{arguments}" result="&quot;hit&quot;">\n'
        "<summary>Tool</summary></details>\n<details><summary>Mine</summary></details>"
    )
    messages = {
        "1": {"role": "user", "content": "Hi", "timestamp": 1_700_000_000},
        "2": {"role": "assistant", "content": content, "parentId": "1", "timestamp": 1_700_000_001_000},
        "3": {"role": "assistant", "content": "Other", "parentId": "1"},
    }
    session = read(
        wrap({"params": {"system": "PRIVATE"}, "history": {"currentId": "2", "messages": messages}})
    )
    assert said(session["messages"]) == [("U", "Hi"), ("A", "<details><summary>Mine</summary></details>")]
    assert calls(session) == [
        {"id": "t", "name": "search", "arguments": {"query": "a > b"}, "summary": "search a > b"}
    ]
    assert session["messages"][-2]["content"] == "hit"
    assert {message["createdAt"].year for message in session["messages"][1:]} == {2023}
    assert_private(session)


CALL = {"id": "c", "function": {"name": "read_file", "arguments": '{"path": "a.py"}'}}
MESSAGES = [
    {"role": "system", "content": "PRIVATE"},
    {"role": "developer", "content": [text("PRIVATE")]},
    {
        "role": "user",
        "content": [text("Hi"), {"type": "image_url", "image_url": {"url": "https://a.test/x"}}],
    },
    {"role": "assistant", "content": None, "reasoning_content": "PRIVATE", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "PRIVATE"},
    {"role": "assistant", "content": "<think>PRIVATE</think>Write `<think>` first."},
    {"role": "assistant", "content": "PRIVATE</think>Bye"},
    {"role": "assistant", "content": "<think>PRIVATE, cut short"},
]


@pytest.mark.parametrize(
    ("name", "document", "count"),
    [
        ("a.json", MESSAGES, 1),
        ("a.json", {"messages": MESSAGES}, 1),
        ("a.json", [MESSAGES, MESSAGES], 2),
        ("a.json", {"conversations": [{"messages": MESSAGES}]}, 1),
        ("a.jsonl", MESSAGES, 1),
        ("a.jsonl", [{"messages": MESSAGES}] * 3, 3),
        ("a.jsonl", json.dumps(MESSAGES, indent=2), 1),
        ("a.txt", "\ufeff" + json.dumps(MESSAGES, indent=1).replace("\n", "\r\n"), 1),
    ],
    ids=range(8),
)
def test_lists_of_messages_in_every_layout(tmp_path, name, document, count):
    sessions = loaded(write(tmp_path / name, document))
    assert len(sessions) == count
    assert said(sessions[0]["messages"]) == [("U", "Hi"), ("A", "Write `<think>` first."), ("A", "Bye")]
    assert not any("images" in message for message in sessions[0]["messages"])
    assert_private(sessions[0])
