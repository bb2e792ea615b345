"""Makes tests/ops/fixture/: a small instance that every later version must still open.

Run `python -m tests.ops.make_fixture` only if a first migration was regenerated, which a release rules out.
"""

import json
import os
import tempfile
from pathlib import Path

from tests.ops.probes import Browser, connect
from tests.servers import Server, connected_agent, granted

FOLDER = Path(__file__).with_name("fixture")
KEYS = {"HASHEE_SECRET_KEY": "a secret key for the fixture only", "HASHEE_SIGNING_KEY": "0" * 63 + "1"}
NOTE = {"title": "Q3 计划", "body": "Ship it.", "tags": ["work"]}
MESSAGES = [
    {"role": "USER", "content": "Why is CI red?"},
    {"role": "ASSISTANT", "content": "A missing pin.", "thinkingContent": "Perhaps a new release."},
]


def make(server):
    account = server.account("alice")
    person = account.client
    person.add_notes([NOTE])
    agent = connected_agent(person)
    forever = [{"id": "knowledge:read", "duration_days": -1}]
    grant = granted(person, agent, *forever, choices=forever)
    agent.read_user_data(user_id=person.id, grant_id=grant.id, scope="knowledge:read")
    person.revoke(granted(person, agent, "contacts:read").id)
    session = person.create_session("Fix the build")
    person.append_messages(session.id, MESSAGES)
    facts = {
        "password": account.password,
        "token": account.token,
        "vault_key": account.vault_key,
        "agent_token": agent.made.token,
        "agent_key": agent.made.key,
        "grant_id": grant.id,
        "session_id": session.id,
        "share_token": person.share(session.id).token,
        "totp_secret": Browser(server.url).sign_in(account).turn_on_second_step(),
    }
    (FOLDER / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")
    (FOLDER / "checkpoint.txt").write_text(server.manage("audit", "checkpoint").stdout)
    server.stop()
    (FOLDER / "backup.zip").unlink(missing_ok=True)
    server.manage("backup", FOLDER / "backup.zip")
    with connect(server) as database:
        (FOLDER / "database.sql").write_text("\n".join(database.iterdump()) + "\n")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, postgres="", **KEYS) as running:
        os.environ["HASHEE_CONFIG_DIR"] = scratch
        make(running)
