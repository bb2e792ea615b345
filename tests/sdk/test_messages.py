import json
from datetime import UTC, datetime

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashee_sdk.file_bodies import WITHHELD
from hashee_sdk.masking import MASK
from hashee_sdk.messages import Splitter, disclose, step_summary
from tests.cast import refused, split_messages

KEY = "ghp_" + "a1" * 18
PNG = "data:image/png;base64,AAAA"


def calling(name, arguments):
    return {"role": "ASSISTANT", "toolCalls": [{"id": "c", "name": name, "arguments": arguments}]}


def test_the_owner_sees_the_original_and_others_do_not():
    body = {
        "content": f"Use {KEY}",
        "thinkingContent": "PRIVATE",
        "injectedContext": "PRIVATE",
        "toolCalls": [{"name": "shell", "arguments": json.dumps({"command": f"echo {KEY}"}), "summary": KEY}],
        "metadata": {"model": "m", "cwd": "PRIVATE"},
        "images": [PNG],
    }
    [parts] = split_messages(
        [{"role": "ASSISTANT", "id": "k", "createdAt": "1970-01-01T00:00:01.5z", **body}]
    )
    assert (parts.role, parts.time_ms, parts.shared | parts.private) == ("ASSISTANT", 1_500, body)
    assert parts.shared == {
        "content": f"Use {MASK}",
        "toolCalls": [{"name": "shell", "arguments": {"command": f"echo {MASK}"}, "summary": MASK}],
        "metadata": {"model": "m"},
        "images": [PNG],
    }


def test_an_innocent_message_has_no_private_part_and_a_system_one_nothing_else():
    plain, system = split_messages(
        [calling("shell", '{"command": "ls"}'), {"role": "SYSTEM", "content": "\ud800"}]
    )
    assert plain.private == {}
    assert (system.shared, system.private) == ({"content": ""}, {"content": "\ufffd"})


def test_masking_can_be_left_to_the_way_out():
    [parts] = split_messages([{"role": "USER", "content": KEY}], mask_secrets=False)
    assert (parts.shared["content"], disclose(parts.shared)["content"]) == (KEY, MASK)


@pytest.mark.parametrize(
    ("name", "arguments", "withheld"),
    [
        ("Read", {"file_path": "a"}, True),
        ("mcp__fs__read_text_file", {"path": "a"}, True),
        ("put", {"path": "a", "content": "PRIVATE"}, True),
        ("str_replace_editor", {"command": "create", "path": "a", "file_text": "PRIVATE"}, True),
        ("apply_patch", "*** Begin Patch\n+PRIVATE", True),
        ("Grep", {"pattern": "x", "output_mode": "content"}, True),
        ("Bash", {"command": "cd a && cat b | wc"}, True),
        ("Bash", {"command": "git --no-pager diff HEAD"}, True),
        ("Bash", {"command": "ls | xargs head"}, True),
        ("exec", "await tools.exec_command({cmd: ['cat', 'a']})", True),
        ("Bash", {"command": "tee a <<'EOF'\nPRIVATE\nEOF"}, False),
        ("Bash", {"command": "printf 'PRIVATE\\nb\\n' > a"}, False),
        ("Bash", {"command": "pytest 2>&1 | tail -5"}, False),
        ("Bash", {"command": "git diff --stat"}, False),
        ("Bash", {"command": "git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\""}, False),
        ("search", {"query": "cat food"}, False),
    ],
)
def test_file_bodies_stay_private_even_in_a_later_append(name, arguments, withheld):
    splitter = Splitter()
    assert "PRIVATE" not in json.dumps(splitter.split(calling(name, arguments)).shared)
    result = splitter.split({"role": "TOOL", "toolCallId": "c", "content": "out"})
    assert result.shared["content"] == (WITHHELD if withheld else "out")
    assert "PRIVATE" not in json.dumps(disclose(calling(name, arguments)))


def test_a_diff_is_withheld_whichever_tool_printed_it():
    [parts] = split_messages([{"role": "TOOL", "toolCallId": "unknown", "content": "a\n@@ -1,2 +1 @@\n-x"}])
    assert parts.shared["content"] == WITHHELD


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"role": "user"}, "role"),
        ({"thinking": "x"}, "thinking"),
        ({"content": 7}, "content"),
        ({"createdAt": "yesterday"}, "createdAt"),
        ({"createdAt": datetime.now(UTC).replace(tzinfo=None)}, "createdAt"),
        ({"toolCalls": [{"id": "c"}]}, "name"),
        ({"fileChanges": [{"path": "a", "type": "MOVED"}]}, "type"),
        ({"fileChanges": [{"path": "a", "type": "CREATED", "linesAdded": -1}]}, "linesAdded"),
        ({"images": ["data:image/svg+xml;base64,AAAA"]}, "images"),
        ({"metadata": {"a": json.loads("[" * 101 + "]" * 101)}}, "nested"),
    ],
)
def test_a_refusal_names_the_message_and_the_field(fields, named):
    with refused("INVALID_REQUEST", match=rf"messages\[1\].*{named}"):
        list(split_messages([{"role": "USER"}, {"role": "USER"} | fields]))


SHOWN = ["content", "toolCalls", "toolCallId", "isError", "fileChanges", "images", "metadata"]
FIELDS = [*SHOWN, "thinkingContent", "name", "arguments", "path", "type", "model", "command"]
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 1, -1.5, "", "CREATED", "Write", "{", KEY, PNG, "https://a.test/x.png"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner),
)


@given(st.dictionaries(st.sampled_from(FIELDS), ANY_JSON))
def test_whatever_was_sealed_is_disclosed_in_one_shape(shared):
    shown = disclose(shared)
    assert list(shown) == SHOWN
    assert KEY.encode() not in orjson.dumps(shown)
    assert set(shown["images"]) <= {PNG}
    assert set(shown["metadata"]) <= {"model"}


@pytest.mark.parametrize(
    ("call", "line"),
    [
        ({"summary": "Ran\n  it", "arguments": {"command": "x"}}, "Ran it"),
        ({"arguments": '{"query": "q", "path": "p"}'}, "p"),
        ({"arguments": {"command": ["ls", "-l"]}}, "ls -l"),
        ({"arguments": {"command": "x" * 45 + " " + KEY}}, "x" * 45 + " " + MASK),
        ({"arguments": {"query": "长" * 61}}, "长" * 59 + "…"),
        ({"arguments": 7}, ""),
    ],
)
def test_step_summary(call, line):
    assert step_summary(call) == line
