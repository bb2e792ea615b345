"""Public samples of each format. What must stay private is read from the files, not from the readers."""

import json

import pytest

from hashee_sdk.importers.pipeline import import_paths

GOALS = {
    "chatgpt/branches.json": "hi there",
    "chatgpt/custom-instructions.json": "Can you explain how photosynthesis works",
    "chatgpt/small-synthetic.json": "Why is my loop not working?",
    "chatgpt/thoughts-multimodal-branch.json": "Analyze the attached fixture",
    "claude-ai/math.json": "Can you help me understand",
    "claude-ai/official-array-shape.json": "Hello, Claude!",
    "claude-ai/rendering-edge-cases.json": "This is a normal message",
    "claude-ai/thinking.json": "Can you greet me?",
    "claude-code/v1.0.108-inline-sidechains-multiedit.jsonl": "/orchestrator @CLAUDE.md",
    "claude-code/v1.0.98-init-write.jsonl": "/init",
    "claude-code/v2.0.46-edit-result.jsonl": None,
    "claude-code/v2.1.114-parallel-tools-main.jsonl": "OK, we're going to make a little experiment",
    "claude-code/v2.1.114-subagent-write.jsonl": "You are **carol**",
    "codex/apply-patch-variants.jsonl": "patch with context lines",
    "codex/exec-wrapped-tools.jsonl": None,
    "codex/ide-context-phases.jsonl": "list files here",
    "codex/interleaved-compacted.jsonl": "Check git status",
    "codex/v0.99-patch-as-function-call.jsonl": "Refactor src/main.rs",
    "open-webui/bare-chat-object.json": "what was the ruling",
    "open-webui/export-reasoning-tools.json": "What is 15 * 17?",
}
PRIVATE_KEYS = (
    "thinking",
    "originalFile",
    "old_string",
    "new_string",
    "user_instructions",
    "user_profile",
    "file",
)
PRIVATE_MARKS = (
    *("system-reminder", "antThinking", "Active file", "local-command", "Let me break this down..."),
    *("reasoning trace", "reasoning summary", "old = true", "const y", "fn greet", "# Polylogue"),
)


def strings(value, private=False, everything=False):
    if isinstance(value, str) and (private or everything):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, private, everything)
    elif isinstance(value, dict):
        for key, item in value.items():
            hidden = key in PRIVATE_KEYS or (key == "message" and value.get("isMeta") is True)
            written = key == "content" and "file_path" in value
            yield from strings(item, private or hidden or written, everything)


def private_lines(path):
    text = path.read_text()
    records = (
        [json.loads(line) for line in text.split("\n") if line]
        if path.suffix == ".jsonl"
        else json.loads(text)
    )
    # A reply may quote a short line of a file; a long one would have come from the file itself.
    return {line.strip() for each in strings(records) for line in each.split("\n") if len(line.strip()) > 70}


@pytest.mark.parametrize(("name", "goal"), GOALS.items())
def test_a_transcript_imports_shares_and_exports_with_nothing_private(alice, bob, shared, name, goal):
    path = shared / "samples" / name
    report = import_paths(alice, [path])
    assert not report.failed
    for session_id in report.sessions:
        page = bob.api.call("GET", f"/v1/share/{alice.share(session_id).token}", query={"roundLimit": 50})
        export = alice.export_markdown(session_id, full=True)
        shown = "\n".join([*strings(page, everything=True), export])
        assert [line for line in (*private_lines(path), *PRIVATE_MARKS) if line in shown] == []
        if session_id == report.sessions[0] and goal:
            assert export.partition("## Goal")[2].lstrip("\n> ").startswith(goal)
        if "parallel-tools" in name:
            assert sum(len(message["toolCalls"]) for message in page["messages"]) == 40
            assert sum(message["role"] == "TOOL" for message in page["messages"]) == 40


@pytest.mark.parametrize(
    ("folder", "counts"),
    [("vcard", {"contact": 8}), ("contacts-csv", {"contact": 6}), ("bookmarks", {"bookmark": 30})],
)
def test_records_import(alice, shared, folder, counts):
    report = import_paths(alice, [shared / "samples" / folder])
    assert report.imported == counts
    assert all("saved search" in skip.reason for skip in report.skipped)
