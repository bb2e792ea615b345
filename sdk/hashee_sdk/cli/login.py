"""Signing the CLI in and out."""

import os
import sys

import click

from hashee_sdk.errors import HasheeError


@click.command()
@click.argument("url", envvar="HASHEE_URL", default="")
def login(url: str) -> None:
    """Save a personal token and your vault key on this machine.

    Without URL, the server is the one on this machine.
    """
    from hashee_sdk import config
    from hashee_sdk.formats.keys import new_vault_key
    from hashee_sdk.user.client import UserClient

    url = url.rstrip("/") or f"http://127.0.0.1:{os.environ.get('HASHEE_PORT') or 8000}"
    token = _secret("HASHEE_TOKEN", f"Make a token at {url}/settings/tokens/ and paste it here")
    is_new = not (os.environ.get("HASHEE_VAULT_KEY") or UserClient(url, token=token).account["keys"])
    vault_key = new_vault_key() if is_new else _secret("HASHEE_VAULT_KEY", "Your vault key (hvk_...)")
    if is_new:  # Shown first, so that no key is ever enrolled unseen.
        print(
            f"This account is new, so here is its vault key. Save it: nobody can recover it.\n\n  {vault_key}\n"
        )
    account = UserClient(url, token=token, vault_key=vault_key).account
    place = config.save_login(url, token, vault_key)
    print(f"Signed in to {url} as {account['username']}. The token and the key are kept in {place}.")


@click.command()
def logout() -> None:
    """Forget the token and the vault key on this machine."""
    from hashee_sdk import config

    config.forget_login()
    print("Signed out. The token still works until you revoke it in Settings.")


def _secret(variable: str, question: str) -> str:
    """Never from an argument, which other users of the machine could see."""
    if value := os.environ.get(variable):
        return value
    if sys.stdin.isatty():
        return str(click.prompt(question, hide_input=True, err=True)).strip()
    if value := sys.stdin.readline().strip():
        return value
    raise HasheeError("INVALID_REQUEST", f"Set {variable}, or give it as a line of standard input.")
