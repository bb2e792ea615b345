"""A throwaway PostgreSQL cluster on loopback.

`python -m tests.postgres COMMAND...` runs a command with HASHEE_TEST_DATABASE_URL set to one.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path


def find():
    """The folder of PostgreSQL's server programs, or None."""
    on_path = shutil.which("initdb")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda at: float(at.parts[-3]))
    initdb = Path(on_path).resolve() if on_path else installed[-1] if installed else None
    return initdb and initdb.parent


def unprivileged(folder):
    """Options for subprocess, for servers that refuse to run as root. Hands `folder` to their user."""
    if os.geteuid():
        return {"cwd": folder}
    shutil.chown(folder, "nobody")
    return {"cwd": folder, "user": "nobody", "group": 65534, "extra_groups": []}


class Cluster:
    """Use it with `with`. `url` names its `postgres` database. Commits are durable, as in production."""

    def __init__(self, *, inside=None, **settings):
        self.inside, self.settings = inside, settings

    def __enter__(self):
        # Not under pytest's tmp_path, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="hashee-postgres-", dir=self.inside))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        settings |= {"max_connections": 200, **self.settings}
        try:
            self._run(
                "initdb", "--username=postgres", "--auth=trust", "-E", "UTF8", "--no-locale", "--no-sync"
            )
            with (self.folder / "data/postgresql.conf").open("a") as file:
                file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=server.log")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}", check=False)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def _run(self, program, *arguments, check=True):
        command = [find() / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, **unprivileged(self.folder))
        if check and done.returncode:
            log = self.folder / "server.log"
            raise RuntimeError(f"{program} failed:\n{done.stderr}{log.read_text() if log.exists() else ''}")


def main(command):
    if not command:
        return __doc__
    if not find():
        return "PostgreSQL's server programs (initdb) are not installed."
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the cluster is stopped.
    with Cluster() as cluster:
        return subprocess.run(command, env=os.environ | {"HASHEE_TEST_DATABASE_URL": cluster.url}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
