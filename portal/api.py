"""Routes whose work crosses apps."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from conversations.api import BaseSessionView
from core.api import ApiView
from core.envelope import ok
from core.fields import Base64Field, Signed
from core.schema import describe
from portal import workflows
from vault.fields import UploadField


class Connection(Signed):
    session_id = serializers.UUIDField()
    title = UploadField()
    key_box = Base64Field(most=256)


class RelationView(ApiView):
    @describe(body=Connection)
    def put(self, request: Request, agent_id: UUID) -> HttpResponse:
        """Connect an agent: the signed relation, and a first session in case there is none."""
        return ok(
            {
                "conversation_id": workflows.connect(
                    actor=self.actor, agent_id=agent_id, **self.body(Connection)
                )
            }
        )

    def delete(self, request: Request, agent_id: UUID) -> HttpResponse:
        """End the relation, with its grants and waiting requests."""
        workflows.end_relation(actor=self.actor, agent_id=agent_id)
        return ok(None)


class SessionView(BaseSessionView):
    def delete(self, request: Request, session_id: UUID) -> HttpResponse:
        """Erase a session with its side tasks, and end their links."""
        workflows.delete_session(actor=self.actor, session_id=session_id)
        return ok(None)
