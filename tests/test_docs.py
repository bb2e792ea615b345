"""The manual: its samples run, its links lead somewhere, and it names what the code has."""

import os
import re
import subprocess
import threading
import tomllib

import pytest
from django.test import Client

from hashee_sdk.cli import app
from hashee_sdk.errors import STATUS_OF
from hashee_sdk.scopes import SCOPES
from portal.manual import PAGES
from tests.servers import BIN, ROOT, connected_agent

DOCS = ROOT / "docs"


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_agent_guide_runs_from_top_to_bottom(server):
    names = {"url": server.url, "token": server.account().token}
    blocks = samples("agents.md", "python")
    assert len(blocks) > 4
    for block in blocks:
        exec(block, names)


def test_the_api_pages_curl_line_works(server):
    [line] = samples("api.md", "sh")
    env = os.environ | {"HASHEE_URL": server.url, "HASHEE_TOKEN": server.account().token}
    assert (
        subprocess.check_output(line, shell=True, env=env, text=True)
        == '{"code":"OK","message":"","data":[]}'
    )


def test_the_guides_line_starts_demobot(server):
    account = server.account()
    [line] = [each for each in samples("guide.md", "sh") if "demobot" in each]
    env = os.environ | {
        "HASHEE_URL": server.url,
        "HASHEE_TOKEN": account.token,
        "PATH": f"{BIN}:{os.defpath}",
    }
    with subprocess.Popen(
        line.replace("python", "exec python"),
        shell=True,
        env=env,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
    ) as bot:
        try:
            assert account.client.connect(bot.stdout.readline().split()[-1]).agent_name == "DemoBot"
        finally:
            bot.terminate()


@pytest.mark.parametrize("page", PAGES)
def test_a_help_page_renders_and_its_links_lead_somewhere(db, page):
    def fetch(path):
        response = Client().get(path)
        assert response.status_code == 200, path
        return response.content.decode()

    article = fetch(f"/help/{page}/").partition("<article")[2]
    assert "```" not in re.sub(r"<code.*?</code>", "", article, flags=re.DOTALL)
    for path, anchor in re.findall(r'href="((?!https?:)[^"#]*)#?([^"]*)"', article):
        target = fetch(path) if path else article
        assert not anchor or f'id="{anchor}"' in target, (path, anchor)


def test_every_page_is_in_the_help_and_the_readme():
    assert {path.stem for path in DOCS.glob("*.md")} == set(PAGES)
    assert set(re.findall(r"\(docs/(\w+)\.md", (ROOT / "README.md").read_text())) == set(PAGES)


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("api.md", STATUS_OF),
        ("agents.md", SCOPES),
        ("guide.md", list(app.commands)),
    ],
)
def test_a_page_names_all_that_the_code_has(page, names):
    text = (DOCS / page).read_text()
    assert [name for name in names if not re.search(rf"(`|hashee ){re.escape(name)}\b", text)] == []


def test_the_whole_project_needs_all_that_the_sdk_needs():
    whole, sdk = (
        set(tomllib.loads(path.read_text())["project"]["dependencies"])
        for path in (ROOT / "pyproject.toml", ROOT / "sdk/pyproject.toml")
    )
    assert sdk < whole


def test_the_readmes_agent_runs(server, monkeypatch, capsys):
    alice = server.account().client
    alice.add_notes([{"title": "Q3"}])
    made = connected_agent(alice).made
    for name, value in {"URL": server.url, "AGENT_TOKEN": made.token, "AGENT_KEY": made.key}.items():
        monkeypatch.setenv(f"HASHEE_{name}", value)
    asked = (event for event in alice.events(idle_timeout=30) if event.type == "system.grant_requested")
    threading.Thread(target=lambda: alice.approve(next(asked).payload["request_id"])).start()
    exec(samples("../README.md", "python")[0], {})
    assert capsys.readouterr().out == "Q3\n"
