"""Data written by the first version still migrates, decrypts and verifies."""

import json

import pytest

from hashee_sdk import AgentClient, UserClient
from tests.ops.make_fixture import FOLDER, KEYS, MESSAGES, NOTE
from tests.ops.probes import Browser, connect, totp
from tests.servers import POSTGRES_URL, Server

pytestmark = pytest.mark.slow


def from_backup(server):
    server.manage("restore", FOLDER / "backup.zip", "--keep-access")


def from_database(server):
    server.data_dir.mkdir()
    with connect(server) as database:
        database.executescript((FOLDER / "database.sql").read_text(encoding="utf-8"))


@pytest.mark.parametrize("load", [from_backup] if POSTGRES_URL else [from_backup, from_database])
def test_old_data_still_works(tmp_path, load):
    facts = json.loads((FOLDER / "facts.json").read_text())
    server = Server(tmp_path, HASHEE_WORKERS="1", **KEYS)
    load(server)
    with server:
        person = UserClient(server.url, token=facts["token"], vault_key=facts["vault_key"])
        agent = AgentClient(server.url, token=facts["agent_token"], key=facts["agent_key"])
        assert person.notes()[0].items() >= NOTE.items()
        for kept, written in zip(person.messages(facts["session_id"]), MESSAGES, strict=True):
            assert kept.items() >= written.items()
        [note] = agent.read_user_data(user_id=person.id, grant_id=facts["grant_id"], scope="knowledge:read")
        assert note.items() >= NOTE.items()

        browser = Browser(server.url)
        browser.submit("/accounts/login/", login="alice", password=facts["password"])
        browser.submit("/accounts/login/code/", code=totp(facts["totp_secret"]))
        assert "A missing pin." in browser.get(f"/v1/share/{facts['share_token']}").text

        server.manage("audit", "verify", "--checkpoint", FOLDER / "checkpoint.txt")
