"""`hashee import`, `share PATH`, `share --last` and `takeout`, against a real server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.importers.sources import ClaudeLog, chatgpt, write
from tests.importers.test_agent_logs import message

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def account(server):
    return server.account()


@pytest.fixture
def hashee(server, account, tmp_path):
    env = {"HASHEE_URL": server.url, "HASHEE_TOKEN": account.token, "HASHEE_VAULT_KEY": account.vault_key}
    env |= {"CLAUDE_CONFIG_DIR": str(tmp_path / ".claude"), "CODEX_HOME": str(tmp_path / ".codex")}

    def run(*arguments, status=0, answer=""):
        command = [Path(sys.executable).with_name("hashee"), *arguments]
        done = subprocess.run(
            command, env=os.environ | env, cwd=tmp_path, input=answer, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def test_import_says_what_it_did_and_takeout_writes_it_out(hashee, tmp_path):
    write(tmp_path / "in/a.md", "A")
    write(tmp_path / "in/chat.json", [chatgpt("Hi"), 7])
    done = hashee("import", "in", "missing.json", status=1)
    assert done.stdout == "Imported: 1 note, 1 session. Skipped: 2.\n"
    assert done.stderr.splitlines() == [
        "Skipped in/chat.json, record 2: not a conversation.",
        "Skipped missing.json: no such file or directory.",
        "hashee: Nothing was imported from missing.json.",
    ]
    report = json.loads(hashee("import", "in", "--json").stdout)
    skipped = [{"path": "in/chat.json", "place": "record 2", "reason": "not a conversation"}]
    assert len(report.pop("sessions")) == 1
    assert report == {"notes": 1, "contacts": 0, "bookmarks": 0, "skipped": skipped}
    assert "Wrote 1 note" in hashee("takeout", "out").stdout


def test_a_path_is_shared_in_one_step_and_refreshed_when_it_has_grown(hashee, account, tmp_path):
    def shown(url):
        page = account.client.api.call("GET", f"/v1/share/{url.split('/')[-1].strip()}")
        return [each["content"] for each in page["messages"]]

    log = ClaudeLog().user("One")
    url = hashee("share", write(tmp_path / "a.jsonl", log)).stdout
    assert hashee("share", write(tmp_path / "a.jsonl", log.reply("Two"))).stdout == url
    assert shown(url) == ["One"]
    hashee("share", "a.jsonl", "--refresh")
    assert shown(url) == ["One", "Two"]
    several = write(tmp_path / "b.json", [chatgpt("a", chat_id="1"), chatgpt("b", chat_id="2")])
    assert "several conversations" in hashee("share", several, status=1).stderr


def test_last_finds_this_folders_newest_and_asks_before_importing(hashee, account, tmp_path):
    def codex(name, folder):
        meta = {"type": "session_meta", "payload": {"id": name, "cwd": str(folder)}}
        return write(tmp_path / f".codex/sessions/2026/rollout-{name}.jsonl", [meta, message("user", name)])

    assert "Neither" in hashee("share", "--last", status=1).stderr
    project = tmp_path / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(tmp_path))
    logs = [
        codex("Older", tmp_path),
        write(project / "s.jsonl", ClaudeLog().user("Newest", sessionId="last", cwd=str(tmp_path))),
        write(project / "empty.jsonl", ClaudeLog().user("Caveat", isMeta=True)),
        codex("Elsewhere", tmp_path / "other"),
    ]
    for age, log in enumerate(logs):
        os.utime(log, (age, age))
    assert "Newest (Claude Code" in hashee("share", "--last", answer="n\n", status=1).stderr
    assert "Newest" not in [session.title for session in account.client.sessions()]
    logs[0].touch()
    done = hashee("share", "--last", answer="y\n")
    assert "Older (Codex" in done.stderr
    assert "/share/" in done.stdout
