from typing import Any
from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from accounts import agents, people, selectors
from accounts.models import Agent, Relation
from core.api import AGENTS, PEOPLE_AND_AGENTS, ApiView
from core.envelope import ok
from core.fields import Base64Field, Shape
from core.schema import describe
from hashee_sdk import limits
from hashee_sdk.formats.keys import PublicKeys


class Keys(Shape):
    box = Base64Field(size=32)
    sign = Base64Field(size=32)


class PublicProfile(Shape):
    display_name = serializers.CharField(max_length=limits.NAME_CHARS, allow_blank=True)
    bio = serializers.CharField(max_length=limits.REASON_CHARS, allow_blank=True, default="")


class NewAgent(Shape):
    name = serializers.RegexField(
        r"^[^\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+$", max_length=limits.NAME_CHARS
    )
    description = serializers.CharField(max_length=limits.REASON_CHARS, allow_blank=True, default="")
    keys = Keys()


class AgentSwitch(Shape):
    active = serializers.BooleanField()


def agent_data(agent: Agent, relation: Relation | None, viewer_id: UUID) -> dict[str, Any]:
    return {
        "id": agent.id,
        "name": agent.name,
        "description": agent.description,
        "maker": agent.maker.username if agent.maker else None,
        "mine": agent.maker_id == viewer_id,
        "active": agent.is_active,
        "keys": agent.keys,
        "relation": relation
        and {
            "statement": relation.statement,
            "signature": relation.signature,
            "established_at": relation.established_at,
            "ended_at": relation.ended_at,
        },
    }


class MeView(ApiView):
    audiences = {"GET": PEOPLE_AND_AGENTS}

    def get(self, request: Request) -> HttpResponse:
        """Who the caller is, and the public keys enrolled for them."""
        if self.actor.kind == "agent":
            agent = selectors.agent_by_id(self.actor.id)
            return ok({"kind": "agent", "id": agent.id, "name": agent.name, "keys": agent.keys})
        user = selectors.user_of(self.actor)
        profile = {"username": user.username, "display_name": user.display_name, "bio": user.bio}
        return ok(
            {
                "kind": "user",
                "id": user.id,
                **profile,
                "keys": user.keys,
                "full_access": self.actor.full_access,
            }
        )

    @describe(body=PublicProfile)
    def put(self, request: Request) -> HttpResponse:
        """Set the public profile."""
        people.update_public_profile(actor=self.actor, **self.body(PublicProfile))
        return ok(None)


class MyKeysView(ApiView):
    @describe(body=Keys)
    def put(self, request: Request) -> HttpResponse:
        """Enrol the public halves of the vault key, once."""
        people.enrol_keys(actor=self.actor, keys=PublicKeys(**self.body(Keys)))
        return ok(None)


class AgentsView(ApiView):
    def get(self, request: Request) -> HttpResponse:
        """The agents that the person made or has connected."""
        relations = {relation.agent_id: relation for relation in selectors.relations_of(self.actor)}
        found = selectors.agents_of(self.actor)
        return ok([agent_data(agent, relations.get(agent.id), self.actor.id) for agent in found])

    @describe(body=NewAgent)
    def post(self, request: Request) -> HttpResponse:
        """Make an agent. Its token is shown this once."""
        body = self.body(NewAgent)
        agent, token = agents.create_agent(actor=self.actor, keys=PublicKeys(**body.pop("keys")), **body)
        return ok(agent_data(agent, None, self.actor.id) | {"token": token})


class AgentView(ApiView):
    def get(self, request: Request, agent_id: UUID) -> HttpResponse:
        """An agent's name and public keys, and the person's signed relation with it."""
        relation = selectors.relations_of(self.actor).filter(agent_id=agent_id).first()
        return ok(agent_data(selectors.agent_by_id(agent_id), relation, self.actor.id))

    @describe(body=AgentSwitch)
    def patch(self, request: Request, agent_id: UUID) -> HttpResponse:
        """Disable or enable an agent."""
        agents.set_agent_active(actor=self.actor, agent_id=agent_id, **self.body(AgentSwitch))
        return ok(None)


class AgentTokenView(ApiView):
    def post(self, request: Request, agent_id: UUID) -> HttpResponse:
        """End an agent's token and make the next."""
        return ok({"token": agents.rotate_agent_token(actor=self.actor, agent_id=agent_id)})


class AgentUsersView(ApiView):
    audience = AGENTS

    def get(self, request: Request, agent_id: UUID) -> HttpResponse:
        """The people connected to the agent, with their public keys."""
        selectors.require_self(self.actor, agent_id)
        return ok(
            [{"id": each.user_id, "keys": each.user.keys} for each in selectors.relations_of(self.actor)]
        )
