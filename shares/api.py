# ruff: noqa: N815 (field names are camelCase under /v1/sessions and /v1/share)
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from conversations import lending
from conversations.api import RoundsQuery
from conversations.lending import Opened
from conversations.selectors import watermark
from core.api import EVERYONE, ApiView
from core.envelope import ok
from core.fields import CountField, Shape
from core.links import absolute_url
from core.schema import describe
from hashee_sdk import limits
from shares import selectors, services, viewing
from shares.models import Share

DEFAULT_PUBLIC_DAYS = 7


class NewShare(Shape):
    publicLink = serializers.BooleanField(default=False)
    expiresInDays = CountField(min_value=1, max_value=limits.PUBLIC_LINK_DAYS, default=None, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["expiresInDays"] and not attrs["publicLink"]:
            raise serializers.ValidationError({"expiresInDays": "Only a public link expires."})
        return {
            "public_days": (attrs["expiresInDays"] or DEFAULT_PUBLIC_DAYS) if attrs["publicLink"] else None
        }


class ShareView(ApiView):
    @describe(body=NewShare, headers=lending.HEADER_HELP)
    def post(self, request: Request, session_id: UUID) -> HttpResponse:
        """Share a session as it is now. If it has a live link, that one is given back."""
        opened = self._open(session_id)
        return self._answer(
            services.create_link(actor=self.actor, opened=opened, **self.body(NewShare)), opened
        )

    @describe(headers=lending.HEADER_HELP)
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        """The session's live link, or null. Without the key, `token` and `url` are null."""
        opened = self._open(session_id) if request.headers.get(lending.HEADER) else None
        share = selectors.live_link(self.actor, session_id)
        return self._answer(share, opened) if share else ok(None)

    @describe(headers=lending.HEADER_HELP)
    def put(self, request: Request, session_id: UUID) -> HttpResponse:
        """Move the link's watermark to the session's last message."""
        opened = self._open(session_id)
        return self._answer(services.refresh_link(actor=self.actor, opened=opened), opened)

    def delete(self, request: Request, session_id: UUID) -> HttpResponse:
        """Revoke the session's link, and destroy its keys."""
        services.revoke_link(actor=self.actor, session_id=session_id)
        return ok(None)

    def _open(self, session_id: UUID) -> Opened:
        lent_key = self.request.headers.get(lending.HEADER)
        return lending.open_session(actor=self.actor, session_id=session_id, lent_key=lent_key)

    def _answer(self, share: Share, opened: Opened | None) -> HttpResponse:
        token = selectors.token_of(share, opened).text if opened else None
        folder = "/share/public" if share.is_public else "/share"
        return ok(
            {
                "token": token,
                "url": token and absolute_url(f"{folder}/{token}", self.request),
                "messageWatermark": share.watermark,
                "isBehind": watermark(share.session_id) > share.watermark,
                "maskedSecrets": share.masked_secrets,
                "viewCount": share.view_count,
                "lastViewedAt": share.last_viewed_at,
                "createdAt": share.created_at,
                "expiresAt": share.expires_at,
            }
        )


class PayloadView(ApiView):
    public_only = False

    @describe(query=RoundsQuery)
    def get(self, request: Request, token: str) -> HttpResponse:
        """What a link shows, by rounds from the end. Every page is logged."""
        query = viewing.Query(**self.query(RoundsQuery))
        seen = viewing.view(actor=self.actor, token_text=token, query=query, public_only=self.public_only)
        return ok(seen.payload)


class PublicPayloadView(PayloadView):
    audience = EVERYONE
    public_only = True
