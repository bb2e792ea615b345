"""Fills the demo through the real API with the real SDK, before the server listens."""

import secrets
from dataclasses import dataclass
from typing import Any

import httpx
from django.core.handlers.wsgi import WSGIHandler

from accounts import people, tokens
from core.actors import SYSTEM
from core.fields import BIG_NUMBER
from core.links import absolute_url
from hashee.demo import samples
from hashee_sdk import AgentClient, UserClient, new_vault_key
from hashee_sdk.results import NewAgent


@dataclass(frozen=True)
class Person:
    username: str
    password: str
    token: str
    vault_key: str
    client: UserClient


@dataclass(frozen=True)
class Demo:
    people: list[Person]
    bot: NewAgent
    grant_id: str
    session_id: str
    session_key: str
    share_token: str
    share_url: str
    request_url: str


def seed() -> Demo:
    cast = [_person("alice", "Alice Moreau", admin=True), _person("bob", "Bob Okafor")]
    alice, bob = (person.client for person in cast)
    cast.append(_person("auditor", "The Auditor", auditor=True))

    alice.add_notes(samples.ALICE_NOTES)
    alice.add_bookmarks(samples.ALICE_BOOKMARKS)
    alice.add_contacts(samples.ALICE_CONTACTS)
    alice.set_profile({"full_name": "Alice Moreau", "email": "alice@example.org"})
    bob.add_notes(samples.BOB_NOTES)

    made = alice.create_agent("DemoBot", "Summarises your week from your notes.")
    bot = _agent(made)
    grant_id = _give_a_history(alice, bot, made)
    bot.send(bob.connect(made.connect_url).conversation_id, 'Hello. Try "summarise my week".')
    bot.api.call("POST", "/v1/events/ack", {"through": BIG_NUMBER})

    planner = bob.create_agent("Planner", "Finds a time that suits everyone.")
    alice.connect(planner.connect_url)
    waiting = _agent(planner).request_access(
        user_id=alice.id,
        scopes=[{"id": "contacts:read", "duration_days": 7}, {"id": "profile:read", "duration_days": 30}],
        reason="To invite the right people to next quarter's planning meeting.",
    )

    session = alice.create_session(samples.SESSION_TITLE)
    alice.append_messages(session.id, samples.SESSION)
    share = alice.share(session.id)
    return Demo(
        cast, made, grant_id, session.id, alice.session_key(session.id), share.token, share.url, waiting.url
    )


def _give_a_history(alice: UserClient, bot: AgentClient, made: NewAgent) -> str:
    conversation = alice.connect(made.connect_url).conversation_id
    alice.send(conversation, "Could you keep an eye on my notes?")
    request = bot.request_access(
        user_id=alice.id,
        scopes=[
            {"id": "knowledge:read", "duration_days": 30},
            {"id": "conversations:read", "duration_days": 7},
        ],
        reason="To read your notes and our recent messages, and summarise your week.",
    )
    grant_id = alice.approve(request.id).id
    notes = bot.read_user_data(user_id=alice.id, grant_id=grant_id, scope="knowledge:read")
    for scope, filters in (("knowledge:read", {"tags": ["work"]}), ("conversations:read", None)):
        bot.read_user_data(user_id=alice.id, grant_id=grant_id, scope=scope, filters=filters)
    bot.send(
        conversation,
        f'I can see {len(notes)} notes and bookmarks. Say "summarise my week" whenever you like.',
    )
    return grant_id


def _person(username: str, display_name: str, **roles: bool) -> Person:
    password, vault_key = secrets.token_urlsafe(9), new_vault_key()
    user = people.create_user(actor=SYSTEM, username=username, password=password, **roles)
    token = tokens.create_personal_token(actor=SYSTEM, user_id=user.id, name="demo", full_access=True)
    client = UserClient(absolute_url(""), token=token, vault_key=vault_key, transport=_in_process())
    client.set_public_profile(display_name)
    client.catch_up()  # Enrols the keys.
    return Person(username, password, token, vault_key, client)


def _agent(made: NewAgent) -> AgentClient:
    return AgentClient(absolute_url(""), token=made.token, key=made.key, transport=_in_process())


def _in_process() -> httpx.BaseTransport:
    application: Any = WSGIHandler()
    return httpx.WSGITransport(application)
