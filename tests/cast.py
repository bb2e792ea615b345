"""The real SDK clients, talking to Django inside the test's own process and transaction."""

from contextlib import contextmanager

import httpx
import pytest
from django.test import Client

from accounts.tokens import create_personal_token
from core.actors import SYSTEM, Actor
from events.models import Event
from hashee_sdk import AgentClient, HasheeError, UserClient, new_vault_key
from hashee_sdk import Event as SentEvent
from hashee_sdk.messages import Splitter
from hashee_sdk.scopes import SCOPES
from tests.factories import UserFactory

URL = "http://testserver"
ALL_SCOPES = tuple(SCOPES)


class InProcess(httpx.BaseTransport):
    def handle_request(self, request):
        headers = {name: value for name, value in request.headers.items() if not name.startswith("content-")}
        path = request.url.raw_path.decode()
        response = Client().generic(request.method, path, request.read(), "application/json", headers=headers)
        return httpx.Response(
            response.status_code, headers=dict(response.headers), content=response.getvalue()
        )


def person(user=None, *, full_access=True, vault_key=None, **fields):
    """A UserClient, with `.user`, `.actor`, `.token` and `.vault_key` beside its own attributes."""
    user, vault_key = user or UserFactory(**fields), vault_key or new_vault_key()
    token = create_personal_token(actor=SYSTEM, user_id=user.id, name="test", full_access=full_access)
    client = UserClient(URL, token=token, vault_key=vault_key, transport=InProcess())
    client.user, client.token, client.vault_key = user, token, vault_key
    client.actor = Actor("user", user.id, full_access=full_access, is_admin=user.is_superuser)
    return client


def agent_of(owner, name="DemoBot", *, connect=True):
    """An AgentClient, with `.made` (token, key, connect_url) and, if connected, `.conversation_id`."""
    made = owner.create_agent(name)
    client = AgentClient(URL, token=made.token, key=made.key, transport=InProcess())
    client.made = made
    if connect:
        client.conversation_id = owner.connect(made.connect_url).conversation_id
    return client


def events_of(client, kind=None):
    """The stored events of a person or an agent, oldest first."""
    events = Event.objects.filter(recipient_id=client.id).order_by("number")
    return list(events.filter(type=kind) if kind else events)


@contextmanager
def refused(code, status=None, match=None):
    with pytest.raises(HasheeError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert status is None or caught.value.status == status


def as_sent(event):
    """A stored event as the SDK would be handed it, before it opens a message."""
    fields = {"type": event.type, "payload": event.payload, "created_at": event.created_at}
    return SentEvent(id=event.number, sender_id=str(event.sender_id), **fields)


def split_messages(messages, **options):
    splitter = Splitter(**options)
    return [splitter.split(message, f"messages[{index}]") for index, message in enumerate(messages)]
