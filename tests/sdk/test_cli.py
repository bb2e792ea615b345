import gc
import io
import json
import os
import stat
import subprocess
import sys
from unittest import mock

import pytest
from click.testing import CliRunner

from hashee_sdk import AgentClient, cli, config, new_vault_key
from tests.servers import connected_agent, free_port


@pytest.fixture(scope="module")
def account(server):
    made = server.account()
    made.client.add_notes([{"title": "a", "body": "", "tags": ["work"]}, {"title": "b", "body": ""}])
    return made


@pytest.fixture
def hashee(monkeypatch, capfd):
    """Runs the command in this process. Gives back its output, or with `fails` its one-line message."""

    def run(*arguments, stdin="", fails=False):
        monkeypatch.setattr(sys, "argv", ["hashee", *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as ended:
            cli.main()
        gc.enable()
        sys.stdout.flush()
        output = capfd.readouterr().out
        assert bool(ended.value.code) == fails, ended.value.code
        return ended.value.code if fails else output

    return run


@pytest.fixture
def signed_in(hashee, server, account):
    hashee("login", server.url, stdin=f"{account.token}\n{account.vault_key}\n")


def test_login_keeps_the_secrets_in_a_private_file_and_logout_forgets_them(hashee, signed_in):
    assert stat.S_IMODE((config.config_dir() / "login.json").stat().st_mode) == 0o600
    hashee("sessions")
    hashee("logout")
    assert "hashee login" in hashee("sessions", fails=True)


def test_login_to_a_new_account_makes_its_vault_key(hashee, server):
    output = hashee("login", server.url, stdin=server.account().token)
    assert config.load_login()["vault_key"] in output


def test_login_to_a_new_account_takes_the_key_that_it_is_given(hashee, server, monkeypatch):
    new = server.account()
    monkeypatch.setenv("HASHEE_VAULT_KEY", new.vault_key)
    assert "hvk_" not in hashee("login", server.url, stdin=new.token)
    assert config.load_login()["vault_key"] == new.vault_key


def test_a_bad_login_says_why_and_saves_nothing(hashee, server, account):
    for url, token, key, cause in [
        (server.url, account.token, new_vault_key(), "not this account's vault key"),
        (server.url, account.token, "hunter2", "no vault key"),
        (server.url, "hsu_" + "0" * 64, account.vault_key, "token is unknown"),
        ("example.org", account.token, account.vault_key, "no server address"),
        (f"http://127.0.0.1:{free_port()}", account.token, account.vault_key, "No answer from"),
    ]:
        assert cause in hashee("login", url, stdin=f"{token}\n{key}\n", fails=True)
    assert config.load_login() == {}


def test_a_saved_token_goes_to_no_other_server(hashee, signed_in, monkeypatch):
    monkeypatch.setenv("HASHEE_URL", f"http://127.0.0.1:{free_port()}")
    assert "hashee login" in hashee("grants", fails=True)


def test_from_a_new_agent_to_a_revoked_grant(hashee, signed_in, server, account):
    made = json.loads(hashee("agent", "create", "CliBot", "--json"))
    assert "Connected CliBot" in hashee("connect", made["connect_url"])
    assert "connected" in hashee("agents")
    bot, user_id = AgentClient(server.url, token=made["token"], key=made["key"]), account.id
    request = bot.request_access(
        user_id=user_id, scopes=["knowledge:read", "contacts:read"], reason="Red \x1b[31m\nfake line"
    )

    listing = hashee("requests")
    assert (len(listing.splitlines()), "\x1b" in listing, request.id in listing) == (2, False, True)
    hashee("approve", request.id[:8], "--scope", "knowledge:read", "--days", "2", "--tag", "work")
    grant = request.wait(0)
    assert [
        note["title"]
        for note in bot.read_user_data(user_id=user_id, grant_id=grant.id, scope="knowledge:read")
    ] == ["a"]
    assert grant.id in hashee("grants")

    hashee("revoke", grant.id[:8])
    assert grant.id not in hashee("grants")
    assert [row["action"] for row in json.loads(hashee("log", grant.id, "--json"))] == [
        "granted",
        "read",
        "revoked",
    ]
    assert "CliBot" in hashee("log")

    second = bot.request_access(user_id=user_id, scopes=["profile:read"], reason="Again.")
    hashee("reject", second.id, "--reason", "No.")
    assert bot.request(second.id).reject_reason == "No."
    hashee("disconnect", made["id"])
    assert bot.users() == []


def test_share_refresh_export_and_revoke(hashee, signed_in, account, tmp_path):
    alice = account.client
    session = alice.create_session("修复构建")
    alice.send(session.id, "Why is CI red?")
    assert "修复构建" in hashee("sessions", "构建")

    url = hashee("share", session.id[:8]).strip()
    assert url == alice.get_share(session.id).url
    alice.send(session.id, "Still?")
    assert json.loads(hashee("share", session.id, "--refresh", "--json"))["message_watermark"] == 2
    assert "PUBLIC_LINKS_DISABLED" in hashee("share", session.id, "--public", "3", fails=True)

    hashee("export", session.id, "-o", str(tmp_path / "out.md"))
    assert "Why is CI red?" in (tmp_path / "out.md").read_text()
    assert hashee("key", session.id).strip() == alice.session_key(session.id)
    hashee("share", session.id, "--revoke")
    assert alice.get_share(session.id) is None
    assert "no live link" in hashee("share", session.id, "--revoke", fails=True)


def test_trust_prints_the_fingerprint_that_it_pinned(hashee, server, account, monkeypatch):
    made = connected_agent(account.client).made
    for name, value in {
        "HASHEE_URL": server.url,
        "HASHEE_AGENT_TOKEN": made.token,
        "HASHEE_AGENT_KEY": made.key,
    }.items():
        monkeypatch.setenv(name, value)
    assert account.client.vault.public.fingerprint(account.id) in hashee("trust", account.id)


def test_help_loads_nothing_heavy():
    heavy = {"httpx", "nacl", "rich", "mcp", "django", "yaml", "re2"}
    script = f"import sys, hashee_sdk.cli; print(*{heavy} & sys.modules.keys())"
    assert (
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.strip()
        == ""
    )


def test_sessions_can_be_limited_and_found_by_the_start_of_an_id(hashee, server):
    account = server.account()
    made = [account.client.create_session(title).id for title in ("a needle", "a needle too", "hay", "straw")]
    hashee("login", server.url, stdin=f"{account.token}\n{account.vault_key}\n")

    def listed(*arguments):
        return [each["id"] for each in json.loads(hashee("sessions", "--json", *arguments))]

    assert listed("--last", "2") == [made[3], made[2]]
    assert listed("needle", "--last", "1") == [made[1]]
    for session_id, length in zip(made, (7, 8, 9, 35), strict=True):
        assert hashee("key", session_id[:length].upper()).strip() == account.client.session_key(session_id)
    assert [each["id"] for each in account.client.sealed_sessions(idPrefix=made[0][:8])] == made[:1]
    assert "No session's id begins" in hashee("key", "xyz", fails=True)


def test_a_command_loads_no_slow_module_that_it_does_without(server, account):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from hashee_sdk.cli import main; main()"
    env = os.environ | {"HASHEE_URL": server.url, "HASHEE_TOKEN": account.token}
    done = subprocess.run(
        [sys.executable, "-c", script, "grants"], env=env, capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.split())
    assert "httpx" in loaded
    assert not loaded & {"asyncio", "keyring", "markdown_it", "mcp", "pydantic", "re2", "rich", "yaml"}


def test_an_interruption_is_not_taken_for_a_failure(monkeypatch):
    monkeypatch.setattr(cli.verify, "person", mock.Mock(side_effect=KeyboardInterrupt))
    assert CliRunner().invoke(cli.app, ["verify"]).exit_code == 130
