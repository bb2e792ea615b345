"""Making and connecting agents."""

import re
from uuid import uuid4

from hashee_sdk.channel import Channel
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import TITLE_ROLE, UUID_PATTERN, Json, Parts
from hashee_sdk.formats.keys import AgentKey, PublicKeys, new_agent_key
from hashee_sdk.formats.primitives import forged, unb64
from hashee_sdk.formats.relation import Relation, box_content_key
from hashee_sdk.results import Agent, Connection, NewAgent
from hashee_sdk.transport import checked_id
from hashee_sdk.user.base import Base
from hashee_sdk.user.wrapping import remember_closed

_CONNECT_URL = re.compile(rf"/agents/({UUID_PATTERN.pattern})/connect/?#([0-9a-f]{{64}})$")


class AgentsApi(Base):
    def create_agent(self, name: str, description: str = "") -> NewAgent:
        """Make an agent. Its key is made here and never sent; save it with the token."""
        key = new_agent_key()
        public = AgentKey(key).public
        body = {"name": name, "description": description, "keys": public.to_wire()}
        made = self.api.call("POST", "/v1/agents", body, repeatable=False)
        return NewAgent.parse(made, key=key, connect_url=public.connect_url(self.api.url, made["id"]))

    def agents(self) -> list[Agent]:
        return [
            Agent.parse(agent, connected=bool(agent["relation"]) and not agent["relation"]["ended_at"])
            for agent in self.api.call("GET", "/v1/agents")
        ]

    def rotate_agent_token(self, agent_id: str) -> str:
        return str(self.api.call("POST", f"{_path(agent_id)}/token")["token"])

    def disable_agent(self, agent_id: str) -> None:
        self.api.call("PATCH", _path(agent_id), {"active": False})

    def enable_agent(self, agent_id: str) -> None:
        self.api.call("PATCH", _path(agent_id), {"active": True})

    def connect(self, connect_url: str) -> Connection:
        """Check the agent's keys against the link's fingerprint, pin them, and open a first conversation."""
        if not (link := _CONNECT_URL.search(connect_url.strip().lower())):
            raise HasheeError(
                "INVALID_REQUEST", "That is no whole connect link: it ends in # and 64 hexadecimal digits."
            )
        agent_id, fingerprint = link.groups()
        agent = self.api.call("GET", _path(agent_id))
        relation = Relation(self.id, agent_id, agent["name"], PublicKeys.from_wire(agent["keys"]))
        if relation.agent_keys.fingerprint(agent_id) != fingerprint:
            raise HasheeError(
                "PEER_KEY_CHANGED", "The server's keys for this agent are not the ones in the link."
            )
        channel = self.channel(str(uuid4()), agent_id)
        body = {
            "statement": relation.encode(),
            "signature": self.vault.sign(relation.encode()),
            "session_id": channel.session_id,
            "title": seal_title(channel, {"title": relation.agent_name}),
            "key_box": self._box_for(relation, channel),
        }
        made = self.api.call("PUT", f"{_path(agent_id)}/relation", body)
        return Connection.parse(made, agent_id=agent_id, agent_name=relation.agent_name)

    def disconnect(self, agent_id: str) -> None:
        """End the relation, and with it the agent's grants and waiting requests."""
        for grant in self.api.call("GET", "/v1/grants", query={"agent_id": checked_id(agent_id, "agent_id")}):
            remember_closed(grant["id"])
        self.api.call("DELETE", f"{_path(agent_id)}/relation")

    def channel(self, session_id: str, agent_id: str = "", *, from_start: bool = True) -> Channel:
        key = self.vault.content_key(session_id, agent_id)
        return Channel(session_id, self.id, self.vault.public, agent_id, self.id, self.vault, key, from_start)

    def _relation(self, agent_id: str) -> Relation:
        """The agent's keys as this person signed them, never as the server has them."""
        agent = self.api.call("GET", _path(agent_id))
        if not (signed := agent["relation"]):
            raise HasheeError("FORBIDDEN", "This agent is not connected. Open its connect link first.")
        relation = Relation.verified(
            unb64(signed["statement"]), unb64(signed["signature"]), self.vault.public
        )
        if (relation.owner_id, relation.agent_id) != (self.id, agent_id):
            raise forged("relation")
        if relation.agent_keys.to_wire() != agent["keys"]:
            problem = f"The keys of {relation.agent_name} have changed. If you trust them, open its new connect link."
            raise HasheeError("PEER_KEY_CHANGED", problem)
        return relation

    def _box_for(self, relation: Relation, channel: Channel) -> bytes:
        return box_content_key(
            self.vault.pair_key(relation.agent_keys), channel.session_id, channel.content_key
        )


def seal_title(channel: Channel, body: Json, time_ms: int | None = None) -> Json:
    """`body` has `title` and, for an imported session, the `agentName` that it was held with."""
    return channel.seal(channel.session_id, Parts(TITLE_ROLE, time_ms, body, {}))


def _path(agent_id: str) -> str:
    return f"/v1/agents/{checked_id(agent_id, 'agent_id')}"
