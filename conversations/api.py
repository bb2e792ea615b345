# ruff: noqa: N815 (field names are camelCase under /v1/sessions)
from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from accounts.selectors import require_connected, require_self
from conversations import rounds, selectors, services
from conversations.models import Session
from core.api import AGENTS, PEOPLE_AND_AGENTS, ApiView
from core.envelope import ok
from core.fields import Base64Field, BatchField, CountField, Shape
from core.schema import describe
from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from vault.fields import UploadField
from vault.models import Item


class NewSession(Shape):
    id = serializers.UUIDField(source="session_id")
    title = UploadField()
    agentId = serializers.UUIDField(source="agent_id", default=None, allow_null=True)
    keyBox = Base64Field(source="key_box", most=256, default=None, allow_null=True)
    parentId = serializers.UUIDField(source="parent_id", default=None, allow_null=True)


class SessionChanges(Shape):
    title = UploadField(required=False)
    archived = serializers.BooleanField(required=False)


class SessionsQuery(Shape):
    limit = CountField(min_value=1, max_value=limits.PAGE_ITEMS, default=limits.PAGE_ITEMS)
    cursor = serializers.CharField(default=None)
    agentId = serializers.UUIDField(default=None)
    parentId = serializers.UUIDField(default=None)
    idPrefix = serializers.RegexField(r"\A[0-9a-f]{1,8}\Z", default=None)

    def validate_cursor(self, cursor: str | None) -> tuple[datetime, UUID] | None:
        if not cursor:
            return None
        try:
            moment, session_id = cursor.split("_")
            return datetime.fromisoformat(f"{moment}Z"), UUID(session_id)
        except ValueError:
            raise serializers.ValidationError("Must be the nextCursor of an earlier page.") from None


class RoundsQuery(Shape):
    roundLimit = serializers.IntegerField(source="rounds", default=rounds.DEFAULT_ROUNDS)
    beforeMessageId = CountField(source="before_id", default=None)


class NewMessages(Shape):
    messages = BatchField(UploadField(), limits.BATCH_ITEMS, source="uploads")


class EditedMessage(Shape):
    message = UploadField(source="upload")


def sessions_data(sessions: list[Session]) -> list[dict[str, Any]]:
    titles = selectors.titles([session.id for session in sessions])
    return [
        {
            "id": session.id,
            "title": titles[session.id],
            "agentId": session.agent_id,
            "agentName": session.agent and session.agent.name,
            "parentId": session.parent_id,
            "sessionType": session.kind,
            "createdAt": session.created_at,
            "updatedAt": session.updated_at,
            "archivedAt": session.archived_at,
        }
        for session in sessions
        if session.id in titles  # Unless it was deleted between the two queries.
    ]


def doorway_data(session: Session) -> dict[str, Any]:
    """What an agent needs to take part in a session."""
    return {
        "id": session.id,
        "userId": session.owner_id,
        "userKeys": session.owner.keys,
        "keyBox": session.key_box,
    }


class SessionsView(ApiView):
    @describe(query=SessionsQuery)
    def get(self, request: Request) -> HttpResponse:
        """The person's sessions with their sealed titles, the latest in use first."""
        query = self.query(SessionsQuery)
        filters = {"agent_id": query["agentId"], "parent_id": query["parentId"]}
        if prefix := query["idPrefix"]:
            filters["id__range"] = [UUID(prefix.ljust(32, digit)) for digit in "0f"]
        found = selectors.sessions_of(self.actor, before=query["cursor"]).filter(
            **{name: value for name, value in filters.items() if value}
        )
        page = list(found[: query["limit"] + 1])
        cursor = None
        if len(page) > query["limit"]:
            page.pop()
            cursor = f"{page[-1].updated_at.replace(tzinfo=None).isoformat()}_{page[-1].id}"
        return ok({"sessions": sessions_data(page), "nextCursor": cursor})

    @describe(body=NewSession)
    def post(self, request: Request) -> HttpResponse:
        """Make a session, under an id that the client chose."""
        return ok(sessions_data([services.create_session(actor=self.actor, **self.body(NewSession))])[0])


class BaseSessionView(ApiView):
    """`portal` adds DELETE, which has to end the session's link too."""

    audiences = {"GET": PEOPLE_AND_AGENTS}

    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        """A session: for its owner with the sealed title, for its agent with the boxed key."""
        session = selectors.session_for(self.actor, session_id)
        return ok(
            doorway_data(session)
            if self.actor.kind == "agent"
            else next(iter(sessions_data([session])), None)
        )

    @describe(body=SessionChanges)
    def patch(self, request: Request, session_id: UUID) -> HttpResponse:
        """Rename, archive or unarchive a session."""
        services.update_session(actor=self.actor, session_id=session_id, **self.body(SessionChanges))
        return ok(None)


class MessagesView(ApiView):
    audiences = {"POST": PEOPLE_AND_AGENTS}

    @describe(query=RoundsQuery)
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        """The owner's history, sealed, by rounds from the end."""
        self.actor.require_full_access("read the vault")
        session = selectors.own_session(self.actor, session_id)
        page = rounds.page(session.id, **self.query(RoundsQuery))
        messages = [_message_data(message.id, message) for message in page.messages(for_owner=True)]
        return ok(
            {
                "messages": messages,
                "hasMore": bool(page.next_before_id),
                "nextBeforeMessageId": page.next_before_id,
            }
        )

    @describe(body=NewMessages)
    def post(self, request: Request, session_id: UUID) -> HttpResponse:
        """Append sealed messages. A retry makes no duplicate."""
        return ok(
            {
                "ids": services.append_messages(
                    actor=self.actor, session_id=session_id, **self.body(NewMessages)
                )
            }
        )


class MessageView(ApiView):
    audiences = {"DELETE": PEOPLE_AND_AGENTS}

    def get(self, request: Request, session_id: UUID, message_id: int) -> HttpResponse:
        """One sealed message."""
        return ok(_message_data(message_id, selectors.own_message(self.actor, session_id, message_id)))

    @describe(body=EditedMessage)
    def put(self, request: Request, session_id: UUID, message_id: int) -> HttpResponse:
        """Edit the last USER message in place, and delete those after it."""
        services.edit_message(
            actor=self.actor, session_id=session_id, message_id=message_id, **self.body(EditedMessage)
        )
        return ok(None)

    def delete(self, request: Request, session_id: UUID, message_id: int) -> HttpResponse:
        """Retract a message, erasing its ciphertext."""
        services.delete_message(actor=self.actor, session_id=session_id, message_id=message_id)
        return ok(None)


class AnnouncedMessageView(ApiView):
    audience = AGENTS

    def get(self, request: Request, number: int) -> HttpResponse:
        """The sealed message that an unacknowledged `message.new` event announces."""
        session, item = selectors.announced_message(self.actor, number)
        message = {"header": item.header, "body": item.body, "signature": item.signature}
        return ok({"session": doorway_data(session), "message": message})


class LatestSessionView(ApiView):
    audience = AGENTS

    def get(self, request: Request, agent_id: UUID, user_id: UUID) -> HttpResponse:
        """The agent's latest session with a person."""
        require_self(self.actor, agent_id)
        require_connected(user_id, agent_id)
        if not (session_id := selectors.latest_session_id(user_id, agent_id)):
            raise HasheeError("NOT_FOUND", "This person has deleted every conversation with this agent.")
        return ok(doorway_data(selectors.session_for(self.actor, session_id)))


def _message_data(message_id: int, message: rounds.Message | Item) -> dict[str, Any]:
    parts = {"header": message.header, "body": message.body, "signature": message.signature}
    return {"id": message_id, "role": message.role, **parts, "private": message.private}
