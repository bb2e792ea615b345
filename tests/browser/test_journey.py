"""A new user's whole first hour: set up, import, grant, read, revoke, share and export."""

import json
import os
import pty
import re
import subprocess
import time
from contextlib import contextmanager, suppress

import psycopg
import pytest
from playwright.sync_api import expect
from psycopg import sql

from tests.browser.driving import PASSWORD
from tests.servers import BIN, ROOT, Server

pytestmark = [pytest.mark.browser, pytest.mark.slow]

NOTES = {"Quokka launch plan": "Ship the marzipan importer on Friday.", "季度复盘": "麒麟项目已经上线。"}
ASKED, THOUGHT, ANSWERED = (
    "Why is the tangerine build red?",
    "Perhaps the walrus pin is missing.",
    "The pelican lock file was stale.",
)


@pytest.fixture(params=["written here", "a real transcript"])
def transcript(request, tmp_path):
    """A Claude Code transcript, with words from its first and last messages."""
    if request.param == "a real transcript":
        path = request.getfixturevalue("shared") / "samples/claude-code/v2.1.114-parallel-tools-main.jsonl"
        return path, "make a little experiment", "All six tasks done"
    reply = [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": ANSWERED}]
    lines = [
        {"type": role, "uuid": role, "parentUuid": parent, "message": {"role": role, "content": content}}
        | {"sessionId": "5a0e3d52-7a43-4c0b-9c6e-2f1d8b6a4e10", "timestamp": "2026-05-08T10:00:00Z"}
        for role, parent, content in [("user", None, ASKED), ("assistant", "user", reply)]
    ]
    path = tmp_path / "session.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path, "tangerine build red", ANSWERED


def printed(read, pattern):
    """Wait for a process to print something."""
    deadline = time.monotonic() + 60
    while not (found := re.search(pattern, read())):
        assert time.monotonic() < deadline, f"No {pattern} in:\n{read()}"
        time.sleep(0.05)
    return found[0]


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def sign_up(page, invitation, username):
    """Give back the vault key that the new account is shown."""
    page.goto(invitation)
    page.fill("[name=username]", username)
    page.fill("[name=password1]", PASSWORD)
    page.fill("[name=password2]", PASSWORD)
    click(page, "Create account")
    expect(page.locator("#new-vault-key")).to_contain_text("hvk_")
    key = page.locator("#new-vault-key").inner_text()
    page.get_by_label("I have saved").check()
    click(page, "Continue")
    expect(page.get_by_role("heading", name="Only you")).to_be_visible()
    return key


def make_token(page):
    for link in ("Settings", "Tokens", "New token"):
        click(page, link, "link")
    page.get_by_label("Name").fill("laptop")
    click(page, "Create token")
    return page.locator("#token").inner_text()


def in_a_terminal(*arguments):
    """Run the CLI, and give back all that it drew."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([BIN / "hashee", *arguments], stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 65_536):
                drawn += chunk
    os.close(ours)
    assert process.returncode == 0, drawn.decode()
    return drawn.decode()


@contextmanager
def demobot(page, log):
    """Make the agent in the browser, and run the example with the settings shown."""
    click(page, "Agents", "link")
    click(page, "New agent", "link")
    page.get_by_label("Name").fill("DemoBot")
    click(page, "Create agent")
    expect(page.locator("#settings")).to_contain_text("hak_")
    env = os.environ | dict(line.split("=") for line in page.locator("#settings").inner_text().splitlines())
    with log.open("w") as output:
        process = subprocess.Popen(
            [BIN / "python", ROOT / "examples/demobot.py"], env=env, stdout=output, stderr=output
        )
    try:
        yield env["HASHEE_AGENT_KEY"]
    finally:
        process.kill()
        process.wait()


def all_that_is_kept(server):
    kept = [path.read_bytes() for path in [server.log, *server.data_dir.rglob("*")] if path.is_file()]
    if server.postgres:
        with psycopg.connect(server.env["DATABASE_URL"]) as database:
            for (table,) in database.execute(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
            ).fetchall():
                rows = database.execute(sql.SQL("SELECT * FROM {}").format(sql.Identifier(table)))
                kept += [
                    value if isinstance(value, bytes) else str(value).encode()
                    for row in rows
                    for value in row
                ]
    return b"\n".join(kept)


def test_the_journey(new_page, tmp_path, transcript):
    transcript_path, first_words, last_words = transcript
    notes, bot_log = tmp_path / "notes", tmp_path / "demobot.log"
    notes.mkdir()
    for title, body in NOTES.items():
        (notes / f"{title}.md").write_text(f"# {title}\n\n{body}\n", encoding="utf-8")

    with Server(tmp_path / "server", HASHEE_LOG_LEVEL="INFO") as server:
        # 1. The one-time link makes the admin, who is shown a vault key.
        page = new_page(on=server)
        vault_key = sign_up(page, printed(lambda: server.output, r"http\S+/invite/\S+"), "alice-the-first")
        expect(page.get_by_role("link", name="Admin")).to_be_visible()

        # 2. The CLI signs in, and imports with a progress bar.
        token = make_token(page)
        subprocess.run(
            [BIN / "hashee", "login", server.url], input=f"{token}\n{vault_key}\n", text=True, check=True
        )
        assert re.search(r"Importing.*━", in_a_terminal("import", notes, transcript_path))
        click(page, "Notes", "link")
        expect(page.locator("#rows li")).to_have_count(len(NOTES))

        with demobot(page, bot_log) as agent_key:
            # 3. DemoBot asks, is approved, and answers from the real notes.
            page.goto(printed(bot_log.read_text, r"http\S+#[0-9a-f]{64}"))
            click(page, "Connect")
            expect(page.get_by_text("Hello. Try")).to_be_visible()
            page.get_by_label("Message", exact=True).fill("summarise my week")
            click(page, "Send")
            expect(page.locator(".approval")).to_contain_text("Items covered today: 2")
            click(page, "Approve")
            for body in NOTES.values():
                expect(page.locator("#transcript")).to_contain_text(body)

            # 4. The grant and its read are shown, and revoking shuts the bot out.
            click(page, "Review or revoke", "link")
            expect(page.get_by_role("region", name="Authorized data")).to_contain_text(
                "1 read in the last 7 days"
            )
            click(page, "Revoke knowledge:read")
            printed(bot_log.read_text, "grant.revoked: .* failed with GRANT_REVOKED")

        # 5. An invited colleague reads the link, without scripts, until it is revoked.
        click(page, "Conversations", "link")
        page.locator("main a[href^='/sessions/']").last.click()
        expect(page.locator("#transcript")).to_contain_text(last_words)
        title = page.locator("#title").inner_text()
        click(page, "Share")
        click(page, "Create link")
        expect(page.locator("#share-url")).to_contain_text("/share/")
        link = page.locator("#share-url").inner_text()

        invited = new_page(on=server)
        invited.goto(link)
        expect(invited.locator("[name=login]")).to_be_visible()
        sign_up(invited, server.manage("invite").stdout.strip(), "bob")
        colleague = new_page(
            on=server, java_script_enabled=False, storage_state={"cookies": invited.context.cookies()}
        )
        shared = colleague.goto(link).text()
        assert (first_words in shared, last_words in shared, THOUGHT in shared) == (True, True, False)

        page.once("dialog", lambda question: question.accept())
        click(page, "Revoke")
        expect(page.get_by_role("button", name="Create link")).to_be_visible()
        assert colleague.reload().status == 404
        click(page, "Close")

        # 6. The export is a summary in four sections.
        click(page, "More actions")
        with page.expect_download() as download:
            click(page, "Export Markdown")
        summary = download.value.path().read_text(encoding="utf-8")
        assert download.value.suggested_filename.endswith(".md")
        assert len(re.findall(r"^## ", summary, re.MULTILINE)) == 4
        assert (first_words in summary, last_words in summary, THOUGHT in summary) == (True, True, False)

        # 7. The server has kept none of it.
        kept = all_that_is_kept(server)
        assert b"alice-the-first" in kept
        keys = [link[-64:], vault_key[-64:], agent_key[-64:], token[-64:]]
        words = [
            *NOTES,
            *NOTES.values(),
            "summarise my week",
            title,
            first_words,
            last_words,
            THOUGHT,
            PASSWORD,
        ]
        secrets = [text.encode() for text in words + keys] + [bytes.fromhex(key) for key in keys]
        assert [secret for secret in secrets if secret in kept] == []
