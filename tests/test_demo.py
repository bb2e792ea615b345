"""`hashee-server demo`, as its own output describes it."""

import json
import re
import subprocess
from pathlib import Path

import httpx
import pytest

from hashee_sdk import UserClient
from tests.servers import Server, free_port

pytestmark = pytest.mark.slow


def assert_pages_are_styled_and_translated(server):
    with httpx.Client(base_url=server.url) as browser:
        page = browser.get("/accounts/login/", headers={"Accept-Language": "zh-CN"}).text
        assert "登录" in page
        assert "Skip to content" not in page
        for path in (
            *re.findall(r'(?:href|src)="(/static/[^"]+)"', page),
            "/static/admin/css/base.css",
            "/help/",
        ):
            assert browser.get(path).status_code == 200, path


def assert_its_guide_is_true(server):
    lines = re.findall(r"^  (curl .*)$", server.output, re.MULTILINE)

    def paste(line):
        return subprocess.run(line, shell=True, capture_output=True, text=True, check=True).stdout

    token, vault_key = re.search(r"HASHEE_TOKEN=(\S+) HASHEE_VAULT_KEY=(\S+)", server.output).groups()
    alice = UserClient(server.url, token=token, vault_key=vault_key)
    assert [request.agent_name for request in alice.requests()] == ["Planner"]
    [conversation] = [session.id for session in alice.sessions() if session.agent_name == "DemoBot"]
    asked = alice.send(conversation, "summarise my week")
    answers = (e for e in alice.events(idle_timeout=30) if e.payload.get("conversation_id") == conversation)
    next(event for event in answers if event.payload.get("message_id", 0) > asked)
    assert "Checkout latency" in alice.messages(conversation)[-1]["content"]

    grants, log, read, share, export, revoke = map(paste, lines)
    assert [json.loads(answer)["code"] for answer in (grants, log, read, share, revoke)] == ["OK"] * 5
    assert "charged twice" in share
    assert "## Key steps" in export
    assert not re.search("is private|made-up-4", share + export)
    assert json.loads(paste(lines[2]))["code"] == "GRANT_REVOKED"
    assert len(re.findall(r"^  (alice|bob|auditor) +\S+ +hvk_", server.output, re.MULTILINE)) == 3


def test_the_demo_works_and_leaves_nothing_behind(tmp_path):
    unreachable = f"postgres://nobody@127.0.0.1:{free_port()}/real"
    with Server(tmp_path, command=["demo"], DATABASE_URL=unreachable) as server:
        assert_its_guide_is_true(server)
        assert_pages_are_styled_and_translated(server)
        folder = Path(re.search(r"Its data is in (\S+),", server.output)[1])
        assert (folder / "hashee.sqlite3").exists()
    assert (server.process.returncode, folder.exists(), server.data_dir.exists()) == (0, False, False)
    assert "Traceback" not in server.output
