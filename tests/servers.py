"""Real servers on loopback, for tests and benchmarks."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx
import psycopg

from hashee_sdk import AgentClient, UserClient, new_vault_key

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
BIN = Path(os.environ.get("HASHEE_TEST_BIN") or Path(sys.executable).parent)
"""Where the programs under test are installed."""
POSTGRES_URL = os.environ.get("HASHEE_TEST_DATABASE_URL", "")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def new_database(admin_url):
    name = f"hashee_{uuid4().hex}"
    with psycopg.connect(admin_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return urlsplit(admin_url)._replace(path=f"/{name}").geturl()


def drop_database(admin_url, url):
    with psycopg.connect(admin_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS {urlsplit(url).path[1:]} WITH (FORCE)")


@dataclass
class Account:
    id: str
    username: str
    password: str
    token: str
    vault_key: str
    client: UserClient


class Server:
    """`hashee-server serve` in its own process, on a fresh database. Use it with `with`.

    It runs on PostgreSQL if `postgres` is a cluster's URL, as it is by default in that half of the test run.
    """

    def __init__(self, folder, *, postgres=POSTGRES_URL, command=("serve",), **env):
        self.folder, self.command = Path(folder), command
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.log = self.folder / "data", self.folder / "output.log"
        self.postgres = "" if "DATABASE_URL" in env else postgres
        self.env = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith(("HASHEE_", "DJANGO_"))
            },
            "HASHEE_DATA_DIR": str(self.data_dir),
            "HASHEE_PORT": str(free_port()),
            "DATABASE_URL": new_database(self.postgres) if self.postgres else "",
            **env,
        }
        self.url = f"http://127.0.0.1:{self.env['HASHEE_PORT']}"
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()
        if self.postgres:
            drop_database(self.postgres, self.env["DATABASE_URL"])

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [BIN / "hashee-server", *self.command],
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + 90
        with httpx.Client(base_url=self.url, verify=False) as probe:
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    if probe.get("/healthz").is_success:
                        return
                except httpx.TransportError:
                    pass
                time.sleep(0.03)
        raise RuntimeError(f"The server did not start:\n{self.output}")

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(10)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def output(self):
        return self.log.read_text()

    def manage(self, *arguments, check=True):
        done = subprocess.run(
            [BIN / "hashee-server", *arguments], env=self.env, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def account(self, name=None, *flags):
        """A new person, with a full-access token and a vault key that is enrolled on first use."""
        made = json.loads(
            self.manage(
                "create_user", name or f"user{uuid4().hex[:8]}", "--json", "--full-access", *flags
            ).stdout
        )
        key = new_vault_key()
        return Account(**made, vault_key=key, client=UserClient(self.url, token=made["token"], vault_key=key))


def connected_agent(person, name="DemoBot"):
    """A new agent of `person`, connected to them."""
    made = person.create_agent(name)
    person.connect(made.connect_url)
    agent = AgentClient(person.api.url, token=made.token, key=made.key)
    agent.made = made
    return agent


def granted(person, agent, *scopes, choices=None):
    """Ask for `scopes` (ids or dicts), and approve."""
    request = agent.request_access(user_id=person.id, scopes=scopes, reason="For a test.")
    return person.approve(request.id, scopes=choices)
