"""Asking a person for access."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from hashee_sdk.agent.reading import ReadingApi
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Json
from hashee_sdk.results import Grant, Request
from hashee_sdk.transport import checked_id


@dataclass(frozen=True, kw_only=True)
class SentRequest(Request):
    client: "AskingApi" = field(repr=False, compare=False)

    def wait(self, timeout: float | None = None) -> Grant | None:
        """The grant, once approved; None if it was rejected or lapsed. It consumes no events."""
        started = time.monotonic()
        while (now := self.client.request(self.id)).status == "pending":
            time.sleep(next_pause(started, timeout))
        return self.client.grant(now.grant_id) if now.grant_id else None


def next_pause(started: float, timeout: float | None) -> float:
    """Quick while a person is probably looking at the card, then slower."""
    waited = time.monotonic() - started
    if timeout is not None and waited >= timeout:
        raise HasheeError(
            "TIMEOUT", f"The request was not answered within {timeout} seconds. It is still open."
        )
    pause = min(0.05 + waited / 20, 5)
    return pause if timeout is None else min(pause, timeout - waited)


class AskingApi(ReadingApi):
    def send_artifact(self, conversation_id: str, artifact: Mapping[str, Any]) -> SentRequest:
        """Put an approval card in a conversation. Sending the same `artifact_id` again is harmless."""
        # The artifact may come bare, or inside the `{"artifact": ...}` that the REST route takes.
        return self._ask({"conversation_id": conversation_id, "artifact": artifact.get("artifact", artifact)})

    def request_access(
        self,
        *,
        user_id: str,
        scopes: Iterable[str | Mapping[str, Any]],
        reason: str,
        conversation_id: str | None = None,
        timeout_s: int = 86_400,
    ) -> SentRequest:
        """`send_artifact` for the common case. The card goes to the latest conversation unless one is named."""
        asked = {
            "scopes": [{"id": scope} if isinstance(scope, str) else scope for scope in scopes],
            "reason": reason,
        }
        artifact = {
            "artifact_id": str(uuid4()),
            "subtype": "approval",
            "payload": {"request": asked, "timeout_s": timeout_s},
        }
        return self._ask({"user_id": user_id, "conversation_id": conversation_id, "artifact": artifact})

    def request(self, request_id: str) -> SentRequest:
        """How a request stands now."""
        data = self.api.call("GET", f"/v1/grant-requests/{checked_id(request_id, 'request_id')}")
        return SentRequest.parse(data, client=self)

    def _ask(self, body: Json) -> SentRequest:
        sent = SentRequest.parse(self.api.call("POST", "/v1/grant-requests", body), client=self)
        if sent.conversation_id:
            self._pin_conversation(sent.conversation_id, str(body.get("user_id") or sent.user_id).lower())
        return sent
