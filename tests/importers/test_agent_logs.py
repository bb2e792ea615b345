"""Claude Code and Codex."""

import json

import pytest

from hashee_sdk.importers.discover import Discovery
from tests.importers.sources import (
    ClaudeLog,
    assert_private,
    calls,
    changes,
    loaded,
    result,
    said,
    skips,
    text,
    use,
    write,
)


@pytest.fixture
def read(tmp_path):
    return lambda log: loaded(write(tmp_path / "log.jsonl", log))[0]


def test_only_what_a_person_typed_is_a_user_message(read):
    log = ClaudeLog().user("<command-name>/clear</command-name>")
    log.user("PRIVATE caveat", isMeta=True)
    log.user(
        "<command-message>review</command-message>\n<command-name>/review</command-name><command-args>42</command-args>"
    )
    log.user([text("PRIVATE expansion")], isMeta=True)
    log.user("<local-command-stdout>PRIVATE</local-command-stdout>")
    log.user(
        [
            text("<ide_selection>PRIVATE</ide_selection>"),
            text("Why?\n<system-reminder>PRIVATE</system-reminder>"),
        ]
    )
    log.reply({"type": "thinking", "thinking": "PRIVATE"}, reply_id="a").reply("Because.", reply_id="a")
    log.reply("Really.", reply_id="a").user("[Request interrupted by user]")
    log.user("<task-notification>PRIVATE</task-notification>").user("PRIVATE summary", isCompactSummary=True)
    log.add(
        "attachment",
        attachment={"type": "queued_command", "prompt": "PRIVATE", "commandMode": "task-notification"},
    )
    log.add("attachment", attachment={"type": "queued_command", "prompt": "What is a <system-reminder> tag?"})
    session = read(log)
    assert said(session["messages"]) == [
        ("U", "/review 42"),
        ("U", "Why?"),
        ("A", "Because.\n\nReally."),
        ("U", "What is a <system-reminder> tag?"),
    ]
    assert_private(session)


def test_a_rewind_is_a_fork_and_parallel_calls_are_not(read):
    log = ClaudeLog().user("Go")
    log.reply(use("a", "Bash", command="ls"), reply_id="m", uuid="call-a")
    log.reply(use("b", "Bash", command="pwd"), reply_id="m").user([result("b", "/")])
    log.add("progress", parent="call-a").user([result("a", "x")], parent="call-a").reply("Done", uuid="done")
    log.user("Abandoned").reply("Abandoned too").user("Instead", parent="done").reply("Fine")
    session = read(log)
    assert said(session["messages"]) == [("U", "Go"), ("A", "Done"), ("U", "Instead"), ("A", "Fine")]
    assert [call["summary"] for call in calls(session)] == ["ls", "pwd"]
    assert [m["toolCallId"] for m in session["messages"] if m["role"] == "TOOL"] == ["b", "a"]


def test_compaction_a_lost_parent_and_a_loop_cut_nothing_off(read):
    log = ClaudeLog().user("One", parent="last").reply("Two", uuid="two")
    log.add("system", parent=None, logicalParentUuid="two", subtype="compact_boundary")
    log.user("Three").reply("Four", parent="missing", uuid="last")
    assert [words for _, words in said(read(log)["messages"])] == ["One", "Two", "Three", "Four"]


def test_titles_by_rank_and_never_another_sessions(read):
    log = [
        {"type": "summary", "summary": "Another's", "leafUuid": "x"},
        *ClaudeLog().user("Use sk-" + "a1" * 60),
    ]
    assert read(log)["title"] == "Use [REDACTED]"
    log.append({"type": "summary", "summary": "Summary", "leafUuid": "r0"})
    assert read(log)["title"] == "Summary"
    log += {"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Made up"}
    assert read(log)["title"] == "Mine"


def test_line_counts_and_file_bodies(read):
    log = ClaudeLog().user("Edit")
    new = {"type": "create", "filePath": "a", "content": "PRIVATE\n2\n", "structuredPatch": []}
    log.reply(use("1", "Write", file_path="a", content="PRIVATE\n2\n")).user(
        [result("1", "ok")], toolUseResult=new
    )
    patch = {
        "filePath": "b",
        "originalFile": "PRIVATE",
        "structuredPatch": [{"lines": [" k", "-x", "+y", "+z"]}],
    }
    log.reply(use("2", "Edit", file_path="b", old_string="PRIVATE", new_string=""))
    log.user([result("2", "PRIVATE")], toolUseResult=patch)
    log.reply(use("3", "Edit", file_path="c", old_string="k\nPRIVATE", new_string="k\n1\n2")).user(
        [result("3", "")]
    )
    log.reply(use("4", "Write", file_path="d", content="PRIVATE")).user([result("4", "no", is_error=True)])
    log.reply(use("5", "Bash", command="cat >e <<EOF\nPRIVATE\nEOF")).user([result("unknown", "PRIVATE")])
    session = read(log)
    assert changes(session) == [("a", "CREATED", 2, 0), ("b", "MODIFIED", 2, 1), ("c", "MODIFIED", 2, 1)]
    assert_private(session)


def test_side_chains_become_side_tasks(tmp_path):
    log = ClaudeLog().user("Main", uuid="main").user("Brief", parent=None, isSidechain=True)
    log.reply("Found", isSidechain=True).reply("Answer", parent="main")
    main, side = Discovery(write(tmp_path / "log.jsonl", log))
    assert said(main.load()["messages"]) == [("U", "Main"), ("A", "Answer")]
    assert said(side.load()["messages"]) == [("U", "Brief"), ("A", "Found")]
    assert side.parent == main.key


def test_a_live_log_with_odd_text_and_a_half_written_line(tmp_path):
    path = write(tmp_path / "log.jsonl", [*ClaudeLog().user('a\0b \ud83d {"k": 1}'), {"type": "novel"}])
    write(path, path.read_bytes() + b"oops\n" + '{"type":"user","x":"中'.encode()[:-1])
    assert said(loaded(path)[0]["messages"]) == [("U", 'a\0b \ud83d {"k": 1}')]
    assert skips(path) == [("line 3", "not valid JSON"), ("line 4", "the last line is half written")]


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def message(role, *texts):
    return item("message", role=role, content=[{"type": "input_text", "text": words} for words in texts])


META = {"type": "session_meta", "payload": {"id": "x", "base_instructions": {"text": "PRIVATE"}}}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-PRIVATE\n+b\n+c\n*** Delete File: old\n*** End Patch"


@pytest.mark.parametrize("channels", [("response_item",), ("event_msg",), ("response_item", "event_msg")])
def test_codex_says_each_thing_once_whichever_way_it_was_logged(read, channels):
    prompt = "# Context from my IDE setup:\nPRIVATE\n## My request for Codex:\nyes\n"
    turn = [
        message("user", "<environment_context>PRIVATE</environment_context>", prompt),
        event("user_message", message=prompt),
        event("agent_reasoning", text="PRIVATE"),
        item("reasoning", summary=[{"type": "summary_text", "text": "PRIVATE"}]),
        event("agent_message", message="ok"),
        message("assistant", "ok"),
    ]
    agents = message("user", "# AGENTS.md instructions for /r\n<INSTRUCTIONS>PRIVATE</INSTRUCTIONS>")
    compacted = {"type": "compacted", "payload": {"replacement_history": [message("user", "yes")["payload"]]}}
    log = [record for record in turn * 2 if record["type"] in channels]
    session = read([META, message("developer", "PRIVATE"), agents, *log, compacted])
    assert said(session["messages"]) == [("U", "yes"), ("A", "ok")] * 2
    assert [m["thinkingContent"] for m in session["messages"] if m["role"] == "ASSISTANT"] == ["PRIVATE"] * 2
    assert_private(session)


@pytest.mark.parametrize(
    "call",
    [
        item("custom_tool_call", name="apply_patch", input=PATCH, call_id="c"),
        item("function_call", name="apply_patch", arguments=json.dumps({"input": PATCH}), call_id="c"),
        item(
            "function_call",
            name="shell",
            arguments=json.dumps({"command": ["apply_patch", PATCH]}),
            call_id="c",
        ),
        item(
            "custom_tool_call",
            name="exec",
            input=f"await tools.apply_patch({json.dumps(PATCH)})",
            call_id="c",
        ),
    ],
)
def test_codex_patches_in_every_wrapping(read, call):
    session = read([META, call, item("function_call_output", call_id="c", output="Success.")])
    assert changes(session) == [("a.py", "MODIFIED", 2, 1), ("old", "DELETED", 0, 0)]
    assert calls(session)[0]["summary"] == "Patch a.py, old"
    assert_private(session)
    failure = json.dumps({"output": "no", "metadata": {"exit_code": 1}})
    assert changes(read([META, call, item("function_call_output", call_id="c", output=failure)])) == []


def test_codex_reads_files_through_the_shell_and_can_roll_back(read):
    arguments = json.dumps({"command": ["bash", "-lc", "sed -n 1,9p a.py"]})
    log = [
        META,
        message("user", "Look"),
        item("function_call", name="shell", arguments=arguments, call_id="c"),
    ]
    log += item("function_call_output", call_id="c", output="PRIVATE"), message("user", "Oops")
    session = read([*log, message("assistant", "Hm"), event("thread_rolled_back", num_turns=1)])
    assert said(session["messages"]) == [("U", "Look")]
    assert calls(session)[0]["summary"] == "sed -n 1,9p a.py"
    assert_private(session)


@pytest.mark.parametrize(
    ("call", "summary"),
    [
        (use("1", "Read", file_path="/a/" + "long/" * 20 + "b.py"), "Read …/long/b.py"),
        (use("1", "TodoWrite", todos=[{"content": "Test", "status": "in_progress"}]), "TodoWrite Test"),
        (use("1", "Task", description="Find the bug", prompt="..."), "Find the bug"),
        (use("1", "login", user="jo", password="letmein"), "login jo, [REDACTED]"),
    ],
)
def test_a_step_summary_stands_alone_and_gives_nothing_away(read, call, summary):
    assert calls(read(ClaudeLog().reply(call)))[0]["summary"] == summary
