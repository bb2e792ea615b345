from datetime import UTC, datetime
from urllib.parse import unquote

import pytest
import time_machine
from django.db import OperationalError

from conversations import lending
from exports import services
from hashee_sdk import limits
from tests.cast import refused
from tests.shares.helpers import (
    PIXEL,
    assistant,
    audit_rows,
    call,
    change,
    chat,
    http,
    session_with,
    tool,
    user,
)

NOW = datetime(2027, 3, 4, 5, 6, tzinfo=UTC)
SUMMARY = """\
# Fix the build

- Agent: DemoBot
- Created: 2027-03-04 05:06 UTC
- Exported: 2027-03-04 05:06 UTC
- Rounds: 2

## Goal

Why is CI red?
It was green.

## Conclusion

A missing **pin**.

## Key steps

- Ran the tests
- `git diff --stat`

## File changes

- `pins.txt` CREATED +3 -1
"""


def get(owner, session, query="", **headers):
    headers["Hashee-Session-Key"] = owner.session_key(session)
    return http(owner).get(f"/v1/sessions/{session}/export/markdown{query}", headers=headers)


def section(markdown, heading):
    return markdown.split(f"## {heading}\n\n")[1].split("\n\n## ")[0].rstrip("\n")


@pytest.fixture
def session(alice, bot):
    with time_machine.travel(NOW, tick=False):
        calls = [call("a", summary="Ran the tests"), call("b", arguments={"command": "git diff --stat"})]
        messages = [
            user("Why is CI red?\nIt was green.", images=[PIXEL]),
            assistant("Looking.", toolCalls=calls, fileChanges=[change("pins.txt", "CREATED", 2)]),
            tool("a", "1 failed", isError=True),
            user("And?"),
            assistant(
                "A missing **pin**.",
                thinkingContent="Hmm.",
                fileChanges=[change("pins.txt", "MODIFIED", 1, 1)],
            ),
            assistant(" \n"),
        ]
        yield session_with(alice, messages, agent_id=bot.made.id)


def test_the_template(alice, session):
    response = get(alice, session)

    assert response.text == SUMMARY
    assert (response["Content-Type"], response["Cache-Control"]) == (
        "text/markdown; charset=utf-8",
        "no-store",
    )


@pytest.mark.parametrize("language", ["zh", "zh-CN", "zh-Hans", "zh-TW", "fr, zh-CN;q=0.9, en;q=0.8"])
def test_chinese_headings(alice, session, language):
    lines = alice.export_markdown(session, language=language).splitlines()

    assert [line[3:] for line in lines if line.startswith("## ")] == [
        "任务目标",
        "最终结论",
        "关键步骤",
        "文件变更",
    ]


def test_in_full_the_conversation_is_a_fifth_section(alice, session):
    markdown = alice.export_markdown(session, full=True)

    assert markdown.startswith(SUMMARY + "\n## Full conversation\n")
    for words in ("Looking.", "And?", "**Tool error**\n\n```text\n1 failed\n```", "Images left out: 1"):
        assert words in section(markdown, "Full conversation")
    assert "Hmm." not in markdown
    assert "base64" not in markdown


def test_an_empty_session_has_all_four_sections(alice):
    assert alice.export_markdown(session_with(alice, [])).count("\n\nNone.") == 4


def test_a_side_task_is_exported_alone(alice):
    parent = session_with(alice, [user("the parent's words")], "The parent's title")

    markdown = alice.export_markdown(session_with(alice, chat(1), "Aside", parent_id=parent), full=True)

    assert section(markdown, "Goal") == "question 1"
    assert "parent" not in markdown


@pytest.mark.parametrize(
    ("made", "line"),
    [
        (call("c", arguments={"command": "ls"}, summary="Listed"), "Listed"),
        (call("c", arguments={"query": "q", "path": "p", "command": "c"}), "`c`"),
        (call("c", arguments={"query": "q", "path": "p"}), "`p`"),
        (call("c", arguments='{"query": "as text"}'), "`as text`"),
        (call("c", arguments={"command": "界" * 61}), f"`{'界' * 59}…`"),
        (call("c", arguments={"command": "echo `a`\nls"}), "`` echo `a` ls ``"),
        (call("c", "think", "{broken"), "`think`"),
    ],
)
def test_steps(alice, made, line):
    markdown = alice.export_markdown(session_with(alice, [assistant(toolCalls=[made])]))

    assert section(markdown, "Key steps") == f"- {line}"


@pytest.mark.parametrize(
    ("count", "note"), [(500, []), (502, ["", "Only the first 500 of 502 steps are listed."])]
)
def test_500_steps_then_a_note(alice, count, note):
    calls = [call(f"c{number}", summary=f"Step {number}") for number in range(count)]
    session = session_with(
        alice, [assistant(toolCalls=calls[:499]), *(assistant(toolCalls=[c]) for c in calls[499:])]
    )

    lines = section(alice.export_markdown(session), "Key steps").splitlines()

    assert lines == [f"- Step {number}" for number in range(500)] + note


def test_a_deleted_messages_changes_are_left_out(alice):
    session = session_with(alice, [assistant(fileChanges=[change(path, "MODIFIED", 1)]) for path in "ab"])

    alice.delete_message(session, 1)

    assert section(alice.export_markdown(session), "File changes") == "- `b` MODIFIED +1 -0"


def test_goal_and_conclusion_are_in_full(alice):
    long = "很长的一行。\n" * 20_000 + "End."

    markdown = alice.export_markdown(session_with(alice, [user(long), assistant(long)]))

    assert section(markdown, "Goal") == section(markdown, "Conclusion") == long


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("Fix the build", "Fix the build"),
        ('../a\\b:"c"\r\nSet-Cookie: d\x00\u202e', "a b c Set-Cookie d"),
        ("a" + "构建🙂" * 100, "a" + "构建🙂" * 14 + "构建"),
        ("100% ; done", "100% ; done"),
        (" /.. ", "session"),
    ],
)
def test_the_file_name(alice, title, stem):
    with time_machine.travel(NOW):
        header = get(alice, session_with(alice, [], title))["Content-Disposition"]

    plain, encoded = header.split("; filename*=UTF-8''")
    assert unquote(encoded, errors="strict") == f"{stem}-20270304.md"
    assert header.isascii()
    assert (plain.count('"'), plain.count(";")) == (2, 1)


def test_over_5_mib_is_refused_without_opening_the_rest_and_is_not_logged(alice, monkeypatch):
    large = "x" * (3 * limits.MIB)
    session = session_with(alice, [user("Go"), tool("a", large), tool("b", large), *chat(3)])
    opened, original = [], lending.open_message
    monkeypatch.setattr(lending, "open_message", lambda *given: opened.append(1) or original(*given))

    with refused("EXPORT_TOO_LARGE", 413, match="link"):
        alice.export_markdown(session, full=True)

    assert (len(opened), audit_rows("session.export")) == (3, [])
    assert section(alice.export_markdown(session), "Conclusion") == "answer 3"


def test_a_summary_can_be_too_large_too(alice):
    large = "界" * limits.MIB

    with refused("EXPORT_TOO_LARGE", 413):
        alice.export_markdown(session_with(alice, [user(large), assistant(large)]))


def test_refusals(alice, bob, session):
    path = f"/v1/sessions/{session}/export/markdown"

    assert http().get(path).status_code == 401
    assert http(bob).get(path).json()["code"] == "FORBIDDEN"
    assert http(alice).get(path).json()["code"] == "SESSION_KEY_REQUIRED"
    assert http(alice).get(path, headers={"Hashee-Session-Key": "x"}).json()["code"] == "SESSION_KEY_INVALID"
    assert get(alice, session, "?detail=most").json()["message"].startswith("detail")


def test_it_is_audited_and_nothing_leaves_without_the_row(alice, session, monkeypatch):
    alice.export_markdown(session)
    [row] = audit_rows("session.export")
    assert (row.action, row.object_id, str(row.user_id)) == ("READ", session, alice.id)
    assert row.metadata == {"detail": "summary", "size": len(SUMMARY)}

    def fail(*arguments, **more):
        raise OperationalError("disk full")

    monkeypatch.setattr(services, "record", fail)
    assert get(alice, session).json()["code"] == "UNAVAILABLE"
