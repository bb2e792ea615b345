"""Backups of a real server, restored on whichever database this run uses."""

import json
import stat
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from hashee_sdk import AgentClient, UserClient
from tests.cast import refused
from tests.ops.load import SCOPE, Load
from tests.ops.probes import Browser, get, query
from tests.servers import Server, connected_agent, granted

pytestmark = pytest.mark.slow
NOTE = {"title": "Zebra crossing 斑马", "body": "Line one\n\ttabbed \\ slashed", "tags": ["work"]}
KEY_FILES = ("secret.key", "log-signing.key")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """An instance on SQLite, so that the PostgreSQL half of the run tests the move. It is stopped."""
    folder = tmp_path_factory.mktemp("old")
    with Server(folder, postgres="") as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HASHEE_CONFIG_DIR", str(folder / "config"))
        account = server.account("alice")
        person = account.client
        person.add_notes([NOTE])
        person.set_public_profile("Alice\tA.", "Back\\slash\n\\N")
        agent = connected_agent(person)
        conversation = person.sessions()[0].id
        person.send(conversation, "Delete my files.")
        made = SimpleNamespace(
            server=server,
            account=account,
            agent=agent.made,
            grant=granted(person, agent, SCOPE),
            link=person.share(conversation).token,
            login=Browser(server.url).sign_in(account).cookies["sessionid"],
            invitation=server.manage("invite").stdout.strip().removeprefix(server.url),
            reset=server.manage("reset_password", "alice").stdout.strip().removeprefix(server.url),
            file=folder / "backup",
            checkpoint=folder / "checkpoint",
        )
        made.checkpoint.write_text(server.manage("audit", "checkpoint").stdout)
        server.manage("backup", made.file)
        # What the backup cannot know.
        person.revoke(made.grant.id)
        for _ in range(10):
            person.send(conversation, "More.")
        made.last_event = list(agent.events(idle_timeout=0.5))[-1].id
    return made


@pytest.fixture
def new(tmp_path):
    """A server that is not started yet, on an empty database."""
    with ExitStack() as stack:
        server = Server(tmp_path / "new")
        stack.push(server)
        yield server


def working(old, new):
    """Which of the old ways in still work."""
    account = old.account
    viewer = Browser(new.url).sign_in(account)
    read = f"/v1/agents/{old.agent.id}/grants/{old.grant.id}/data?user_id={account.id}&scope={SCOPE}"
    answers = {
        "personal token": get(new, "/v1/me", account.token),
        "agent token": get(new, "/v1/me", old.agent.token),
        "grant": get(new, read, old.agent.token),
        "link": viewer.get(f"/v1/share/{old.link}"),
        "login": get(new, "/v1/me", cookies={"sessionid": old.login}),
        "invitation": get(new, old.invitation),
        "reset link": get(new, old.reset),
    }
    assert viewer.username == "alice"
    return {name: answer.is_success for name, answer in answers.items()}


def test_a_restore_keeps_the_data_and_the_log_and_ends_all_access(old, new):
    new.manage("restore", old.file)
    new.start()

    assert not any(working(old, new).values())
    made = Browser(new.url).sign_in(old.account).submit("/settings/tokens/new/", name="new", full_access="on")
    token = made.text[made.text.index("hsu_") :][:68]
    person = UserClient(new.url, token=token, vault_key=old.account.vault_key)
    assert person.notes()[0].items() >= NOTE.items()
    assert [(row.action, row.revoked_by) for row in person.access_log()] == [
        ("granted", None),
        ("revoked", "system"),
    ]
    ended = query(new, "SELECT object_type FROM audit_log WHERE action = 'DELETE' AND actor_kind = 'system'")
    assert {kind for (kind,) in ended} == {"token", "session.share", "login", "invitation", "password.link"}
    assert query(new, "SELECT COUNT(*) FROM audit_log WHERE object_type IN ('backup', 'restore')") == [(2,)]

    agent = AgentClient(new.url, token=person.rotate_agent_token(old.agent.id), key=old.agent.key)
    with refused("GRANT_REVOKED"):
        agent.read_user_data(user_id=person.id, grant_id=old.grant.id, scope=SCOPE)
    events = list(agent.events(idle_timeout=0.5))
    assert (events[-1].type, events[-1].id > old.last_event) == ("grant.revoked", True)
    assert "message.new" not in {event.type for event in events}

    assert "are unchanged" in new.manage("audit", "verify", "--checkpoint", old.checkpoint).stdout
    origins = {new.manage("audit", "checkpoint").stdout.split()[0], old.checkpoint.read_text().split()[0]}
    assert len(origins) == 2


def test_a_planned_move_keeps_all_access_and_goes_on_working(old, new):
    new.manage("migrate")  # That leaves it empty.
    new.manage("restore", old.file, "--keep-access")
    new.start()

    assert all(working(old, new).values())
    person = UserClient(new.url, token=old.account.token, vault_key=old.account.vault_key)
    agent = AgentClient(new.url, token=old.agent.token, key=old.agent.key)
    assert get(new, "/v1/me", old.account.token).json()["data"]["bio"] == "Back\\slash\n\\N"
    person.add_notes([{"title": "After the move", "body": "New rows need new ids."}])
    assert len(agent.read_user_data(user_id=person.id, grant_id=old.grant.id, scope=SCOPE)) == 2
    assert "Delete my files." in [event.payload.get("content") for event in agent.events(idle_timeout=0.5)]
    new.manage("audit", "verify", "--checkpoint", old.checkpoint)
    for name in KEY_FILES:
        assert (new.data_dir / name).read_text() == (old.server.data_dir / name).read_text()

    assert "not empty" in new.manage("restore", old.file, check=False).stderr
    assert len(person.notes()) == 2


def test_a_backup_is_private_and_holds_no_plaintext_or_live_credential(old):
    assert stat.S_IMODE(old.file.stat().st_mode) == 0o600
    with zipfile.ZipFile(old.file) as archive:
        inside = b"".join(map(archive.read, archive.namelist())).decode()
    account = old.account
    private = [NOTE["title"], account.vault_key, account.token, account.password, old.link, old.login]
    assert "alice" in inside
    assert [each for each in [*private, old.invitation[-64:], old.reset[-64:]] if each in inside] == []


def test_a_backup_overwrites_nothing(old):
    before = old.file.read_bytes()
    assert "exists already" in old.server.manage("backup", old.file, check=False).stderr
    assert old.file.read_bytes() == before


def test_a_bad_file_restores_nothing(old, new, tmp_path):
    whole = old.file.read_bytes()
    with zipfile.ZipFile(old.file) as archive, zipfile.ZipFile(tmp_path / "newer", "w") as newer:
        manifest = json.loads(archive.read("manifest.json"))
        manifest["migrations"].append(["vault", "0099_later"])
        newer.writestr("manifest.json", json.dumps(manifest))
        inside = archive.getinfo("tables/vault_item.jsonl").header_offset + 200
    (tmp_path / "cut").write_bytes(whole[:-100])
    (tmp_path / "flipped").write_bytes(whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :])

    for name, problem in [("cut", "damaged"), ("flipped", "damaged"), ("newer", "newer Hashee")]:
        done = new.manage("restore", tmp_path / name, check=False)
        assert (done.returncode, problem in done.stderr, done.stderr.count("\n")) == (1, True, 1), done.stderr

    assert "is empty" in new.manage("backup", tmp_path / "nothing", check=False).stderr


def test_without_its_keys_a_restore_must_be_told_to_go_on(old, new, tmp_path):
    old.server.manage("backup", tmp_path / "keyless", "--without-keys")
    with zipfile.ZipFile(tmp_path / "keyless") as archive:
        assert json.loads(archive.read("manifest.json"))["keys"] == {}

    assert "--new-keys" in new.manage("restore", tmp_path / "keyless", check=False).stderr

    new.manage("restore", tmp_path / "keyless", "--new-keys")
    new.manage("audit", "verify", "--checkpoint", old.checkpoint)


def test_a_backup_taken_under_load_is_consistent(tmp_path):
    copy = Server(tmp_path / "copy", postgres="")  # In the PostgreSQL half, this is the move back.
    with Server(tmp_path / "busy", HASHEE_RATE_LIMIT="0") as server, Load(server) as load:
        load.await_progress()
        acknowledged = len(load.notes)
        server.manage("backup", tmp_path / "backup")
    assert (load.faults, load.refusals) == ([], {})

    copy.manage("restore", tmp_path / "backup", "--keep-access")

    copy.manage("audit", "verify")
    [(notes,)] = query(copy, "SELECT COUNT(*) FROM vault_item WHERE collection = 'knowledge'")
    assert notes >= acknowledged
    # Each of these counters is written with rows of a table that is copied at another time.
    assert query(copy, "SELECT SUM(log_count) FROM grants_grant") == query(
        copy, "SELECT COUNT(*) FROM grant_access_log"
    )
    assert query(copy, "SELECT last_change FROM vault_changecounter") == query(
        copy, "SELECT MAX(change) FROM vault_item"
    )
