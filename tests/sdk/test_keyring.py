"""The login in a system's keyring."""

import keyring.core
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail

from hashee_sdk import config


class InMemory(KeyringBackend):
    priority = -1
    passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]


@pytest.fixture(autouse=True)
def _signed_in(monkeypatch):
    monkeypatch.setattr(InMemory, "passwords", {})
    monkeypatch.setattr(keyring.core, "get_keyring", InMemory)
    assert config.save_login("https://hashee.example.org", "the token", "the key") == "the system's keyring"


def test_the_secrets_stay_in_the_keyring_that_took_them_until_logout(monkeypatch):
    monkeypatch.setattr(keyring.core, "get_keyring", fail.Keyring)
    assert "the " not in (config.config_dir() / "login.json").read_text()
    assert config.load_login().items() >= {"token": "the token", "vault_key": "the key"}.items()
    config.forget_login()
    assert (InMemory.passwords, config.load_login()) == ({}, {})


@pytest.mark.parametrize("named", [{}, {"keyring": "gone.Keyring"}, {"keyring": "keyring.backends.Gone"}])
def test_without_that_keyring_the_best_one_is_asked(named):
    config.save("login.json", {"url": "https://hashee.example.org", **named})
    assert config.load_login()["token"] == "the token"
