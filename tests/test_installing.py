"""Hashee works when installed outside the checkout. These install the last commit, not the work tree."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.servers import ROOT, Server

pytestmark = [pytest.mark.install, pytest.mark.timeout(1200)]


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, folder)
    return folder


@pytest.fixture
def path_without_node(tmp_path):
    """A PATH with every program but Node's."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in {entry for each in os.get_exec_path() if os.path.isdir(each) for entry in os.listdir(each)}:  # noqa: PTH112, PTH208
        if not name.startswith(("node", "npm", "npx", "hashee")) and (program := shutil.which(name)):
            (folder / name).symlink_to(program)
    return str(folder)


def wheel_of(project, folder):
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--wheel-dir",
        folder / "wheels",
        project,
    )
    [wheel] = (folder / "wheels").iterdir()
    return wheel


def installed(requirement, folder, **env):
    """A new environment with only this in it, at the tested versions. Gives back its programs' folder."""
    pins = folder / "pins.txt"
    pins.write_text(re.sub(r"(?m)^-e .*$", "", (ROOT / "requirements.txt").read_text()))
    run(sys.executable, "-m", "venv", folder / "venv")
    run(
        folder / "venv/bin/pip", "install", "--quiet", "--constraint", pins, requirement, env=os.environ | env
    )
    return folder / "venv/bin"


def assert_demo_and_journey_work(programs, **env):
    tests = ("tests/test_demo.py", "tests/browser/test_journey.py")
    run(
        sys.executable,
        "-m",
        "pytest",
        "-q",
        *tests,
        cwd=ROOT,
        env=os.environ | env | {"HASHEE_TEST_BIN": str(programs)},
    )


def test_a_wheel_needs_no_node(clone, tmp_path, path_without_node):
    programs = installed(wheel_of(clone, tmp_path), tmp_path, PATH=path_without_node)
    assert_demo_and_journey_work(programs, PATH=path_without_node)


def test_it_installs_from_git(clone, tmp_path):
    assert_demo_and_journey_work(installed(f"git+{clone.as_uri()}", tmp_path))


def test_the_sdk_alone_runs_demobot_without_django(clone, tmp_path):
    programs = installed(wheel_of(clone / "sdk", tmp_path), tmp_path)
    assert subprocess.run(
        [programs / "python", "-c", "import django"], cwd=tmp_path, capture_output=True
    ).returncode
    run(programs / "hashee", "--help", capture_output=True)
    with Server(tmp_path / "server") as server:
        alice = server.account().client
        alice.add_notes([{"title": "Quokka", "body": "Launch on Friday."}])
        made = alice.create_agent("DemoBot")
        conversation = alice.connect(made.connect_url).conversation_id
        env = {"HASHEE_URL": server.url, "HASHEE_AGENT_TOKEN": made.token, "HASHEE_AGENT_KEY": made.key}
        with subprocess.Popen(
            [programs / "python", clone / "examples/demobot.py"], env=os.environ | env
        ) as bot:
            try:
                alice.send(conversation, "summarise my week")
                events = alice.events(idle_timeout=60)
                alice.approve(
                    next(e for e in events if e.type == "system.grant_requested").payload["request_id"]
                )
                next(event for event in events if event.type == "message.new")
            finally:
                bot.terminate()
        assert "Launch on Friday." in alice.messages(conversation)[-1]["content"]


def test_setup_says_in_one_line_that_node_is_missing(clone, path_without_node):
    done = subprocess.run(
        [clone / "scripts/setup"], env={"PATH": path_without_node}, capture_output=True, text=True
    )
    [line] = done.stderr.splitlines()
    assert (done.returncode, "Node.js" in line) == (1, True)
