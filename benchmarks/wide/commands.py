"""Every command of `hashee`, from the start of its process to the end."""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks import samples
from benchmarks.wide.jobs import Job
from tests.servers import BIN

_MCP_HELLO = (
    b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18",'
    b' "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}}\n'
)


def jobs(made):
    owner, folder = made.owner, made.server.folder
    env = os.environ | {
        "HASHEE_URL": made.server.url,
        "HASHEE_TOKEN": made.account.token,
        "HASHEE_VAULT_KEY": made.account.vault_key,
        "HASHEE_AGENT_TOKEN": made.agent.made.token,
        "HASHEE_AGENT_KEY": made.agent.made.key,
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",  # Leave this machine's keyring alone.
    }

    def command(line, argument=None, *, bulk=False, given=b""):
        """The word in capitals stands for what `argument` gives."""

        def run(value=None):
            words = [str(value) if word.isupper() else word for word in line.split()]
            done = subprocess.run([BIN / "hashee", *words], env=env, input=given, capture_output=True)
            assert done.returncode == 0, done.stderr

        return Job(f"hashee {line}", run, argument, bulk)

    def new_folder():
        return Path(tempfile.mkdtemp(dir=folder))

    def ten_notes():
        notes = new_folder()
        for number in range(10):
            (notes / f"{number}.md").write_text(samples.prose(f"{notes}{number}", 600))
        return notes

    for line in ("--help", "login", "logout", "agents", "requests", "grants", "log", "sessions --last 100"):
        yield command(line)
    yield command("sessions", bulk=True)
    yield command("key ID", made.new_session)
    yield command("key PREFIX", lambda: made.new_session()[:8])
    yield command("share ID", made.new_session)
    yield command("share ID --refresh", made.new_link)
    yield command("share ID --revoke", made.new_link)
    yield command("export ID", made.new_session)
    yield command("import FOLDER", ten_notes)
    yield command("agent create New")
    for verb in ("agent rotate", "agent disable", "agent enable", "disconnect"):
        yield command(f"{verb} ID", made.new_agent)
    yield command("connect URL", lambda: owner.create_agent("New").connect_url)
    yield command("approve ID", lambda: made.ask().id)
    yield command("reject ID", lambda: made.ask().id)
    yield command("revoke ID", made.new_grant)
    yield command("trust ID", lambda: owner.id)
    yield command("mcp", given=_MCP_HELLO)
    yield command("verify", bulk=True)
    yield command("verify", bulk=True)._replace(name="hashee verify, again")
    yield command("takeout FOLDER", new_folder, bulk=True)
