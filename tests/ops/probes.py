"""Looking at, and getting in the way of, a server that the test has started."""

import base64
import re
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP


def connect(server):
    if url := server.env["DATABASE_URL"]:
        return closing(psycopg.connect(url, autocommit=True, prepare_threshold=None))
    return closing(sqlite3.connect(server.data_dir / "hashee.sqlite3", isolation_level=None, timeout=30))


def query(server, statement):
    with connect(server) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def eventually(condition, patience_s=40):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return result


def get(server, path, token=None, **options):
    """On a connection of its own, so that either worker may answer."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(server.url + path, headers=headers, verify=False, timeout=40, **options)


def workers(server):
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
    return [
        int(pid) for pid, parent in map(str.split, listed.splitlines()) if int(parent) == server.process.pid
    ]


def totp(secret, steps_ahead=0):
    """What an authenticator app shows. Not by the server's own code."""
    app = TOTP(base64.b32decode(secret), 6, SHA1(), 30)
    return app.generate(time.time() + 30 * steps_ahead).decode()


class Browser(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(
            base_url=url, **{"verify": False, "timeout": 40, "follow_redirects": True, **options}
        )

    def submit(self, path, **fields):
        if "csrftoken" not in self.cookies:
            self.get("/accounts/login/")
        fields["csrfmiddlewaretoken"] = self.cookies["csrftoken"]
        return self.post(path, data=fields, headers={"Origin": str(self.base_url).rstrip("/")})

    def sign_in(self, account):
        self.submit("/accounts/login/", login=account.username, password=account.password)
        return self

    def turn_on_second_step(self):
        page = "/settings/security/two-step/"
        secret = re.search(r'id="totp-key">(\w+)', self.get(page).text)[1]
        assert "recovery-codes" in self.submit(page, code=totp(secret)).text
        return secret

    @property
    def username(self):
        return (self.get("/v1/me").json()["data"] or {}).get("username")


class SmallDisk:
    """A file system in memory, which a test can fill. Use it with `with`."""

    def __init__(self, mebibytes):
        self.size = mebibytes

    def __enter__(self):
        self.path = Path(tempfile.mkdtemp(prefix="hashee-disk-"))
        command = ["mount", "-t", "tmpfs", "-o", f"size={self.size}m,mode=1777", "hashee-test", self.path]
        if subprocess.run(command, capture_output=True).returncode:
            self.path.rmdir()
            pytest.skip("Filling a disk needs the right to mount a tmpfs")
        return self

    def __exit__(self, *exception):
        subprocess.run(["umount", "--lazy", self.path], check=True)
        self.path.rmdir()

    @contextmanager
    def full(self):
        ballast = self.path / "ballast"
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space left"):  # noqa: PT012
            while True:
                file.write(bytes(2**20))
        try:
            yield
        finally:
            ballast.unlink()
