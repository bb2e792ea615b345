"""An agent's connection and key, and the people whose keys it has pinned."""

from functools import cache, cached_property

import httpx

from hashee_sdk import config
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Json
from hashee_sdk.formats.keys import AgentKey, PublicKeys
from hashee_sdk.formats.primitives import forged
from hashee_sdk.transport import Api, checked_id


class Base:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        key: str | None = None,
        timeout: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """What is left out comes from HASHEE_URL, HASHEE_AGENT_TOKEN and HASHEE_AGENT_KEY."""
        hint = "`hashee agent create NAME` prints what an agent needs."
        self.api = Api(
            config.required(url, "HASHEE_URL", hint),
            config.required(token, "HASHEE_AGENT_TOKEN", hint),
            timeout,
            transport,
        )
        self._key = AgentKey(config.required(key, "HASHEE_AGENT_KEY", hint))
        self._pins: dict[str, PublicKeys] = {}
        self._pair_key = cache(self._key.pair_key)

    @cached_property
    def id(self) -> str:
        me = self.api.call("GET", "/v1/me")
        if me["kind"] != "agent":
            raise HasheeError("FORBIDDEN", "That is a person's token. An agent's begins with hsk_.")
        if me["keys"] != self._key.public.to_wire():
            raise HasheeError("KEY_INVALID", "That is not this agent's key.")
        return checked_id(me["id"], "id")

    @property
    def connect_url(self) -> str:
        """Give this to the people who should connect the agent."""
        return self._key.public.connect_url(self.api.url, self.id)

    def users(self) -> list[str]:
        """The ids of the people who are connected."""
        return list(self._offered_keys())

    def trust(self, user_id: str) -> str:
        """Accept a person's changed keys, as after they reset their vault. Gives back the new fingerprint."""
        user_id = checked_id(user_id, "user_id")
        if not (offered := self._offered_keys().get(user_id)):
            raise HasheeError("NOT_FOUND", "That person is not connected to this agent.")
        config.save(self._pin_file(user_id), offered)
        return self._pinned(user_id, offered).fingerprint(user_id)

    def _pinned(self, user_id: str, offered: Json) -> PublicKeys:
        """The keys that the person had at first contact. The server cannot swap them later."""
        keys = PublicKeys.from_wire(offered)
        if self._pins.get(user_id) != keys:
            pinned = config.load(self._pin_file(user_id))
            if pinned is None:
                config.save(self._pin_file(user_id), keys.to_wire())
            elif PublicKeys.from_wire(pinned) != keys:
                problem = f"This person's keys have changed. If they reset their vault, run `hashee trust {user_id}`."
                raise HasheeError("PEER_KEY_CHANGED", problem)
            self._pins[user_id] = keys
        return keys

    def _offered_keys(self) -> dict[str, Json]:
        return {user["id"]: user["keys"] for user in self.api.call("GET", f"/v1/agents/{self.id}/users")}

    def _pin_conversation(self, conversation_id: str, user_id: str) -> None:
        """Else the server could say that a conversation is a stranger's, and be sent what was meant for its person."""
        name = self._pin_file(conversation_id, "conversations")
        if (pinned := config.load(name)) is None:
            config.save(name, user_id)
        elif pinned != user_id:
            raise forged("conversation")

    def _pin_file(self, pinned_id: str, kind: str = "people") -> str:
        # By the agent's key rather than its id, which the server could change to be rid of the pins.
        return f"pins/{self._key.public.sign.hex()}/{kind}/{checked_id(pinned_id, 'id')}.json"
