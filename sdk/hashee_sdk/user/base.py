"""The connection, the vault key, and keeping grants up to date."""

import logging
import os
from functools import cached_property
from typing import Self

import httpx

from hashee_sdk import config
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Json
from hashee_sdk.formats.keys import VaultKey
from hashee_sdk.transport import Api, checked_id
from hashee_sdk.user.wrapping import wrap_pending

logger = logging.getLogger("hashee_sdk")


class Base:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        vault_key: str | None = None,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """What is left out comes from HASHEE_URL, HASHEE_TOKEN and HASHEE_VAULT_KEY, or from `hashee login`."""
        url, token = url or os.environ.get("HASHEE_URL"), token or os.environ.get("HASHEE_TOKEN")
        vault_key = vault_key or os.environ.get("HASHEE_VAULT_KEY")
        # A saved token goes to no server but its own.
        if not token and (login := config.load_login()) and (url or login["url"]).rstrip("/") == login["url"]:
            url, token, vault_key = login["url"], login.get("token"), vault_key or login.get("vault_key")
        if not (url and token):
            raise HasheeError(
                "UNAUTHENTICATED", "Run `hashee login URL`, or set HASHEE_URL and HASHEE_TOKEN."
            )
        self.api = Api(url, token, timeout, transport)
        self._given_key = VaultKey(vault_key) if vault_key else None

    @cached_property
    def account(self) -> Json:
        """Who the token belongs to. First use enrols the vault key's public halves, or checks them."""
        me: Json = self.api.call("GET", "/v1/me")
        if me["kind"] != "user":
            raise HasheeError("FORBIDDEN", "That is an agent's token. A person's begins with hsu_.")
        if self._given_key and me["keys"] != self._given_key.public.to_wire():
            self.api.call("PUT", "/v1/me/keys", self._given_key.public.to_wire())
        return me

    @cached_property
    def id(self) -> str:
        return checked_id(self.account["id"], "id")

    @cached_property
    def vault(self) -> VaultKey:
        """The vault key. Unlocking also wraps what grants have come to cover since the last time."""
        if not self._given_key:
            raise HasheeError(
                "KEY_INVALID", "This needs the vault key: run `hashee login`, or set HASHEE_VAULT_KEY."
            )
        self._wrap_quietly(self._given_key, self.id)
        return self._given_key

    def catch_up(self) -> None:
        """Let live grants follow the latest changes. Every write does this by itself."""
        self._wrap_quietly(self.vault, self.id)

    def close(self) -> None:
        self.api.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wrap_quietly(self, vault: VaultKey, owner_id: str) -> None:
        """The write has succeeded whatever happens here, and agents are told what is pending."""
        try:
            refused = wrap_pending(self.api, vault, owner_id)
        except HasheeError as error:
            logger.warning("Grants will follow this change later: %s", error)
            return
        for grant_id, scope_id in refused:
            logger.warning(
                "Refused to wrap for %s of grant %s: it is not what you consented to.", scope_id, grant_id
            )
