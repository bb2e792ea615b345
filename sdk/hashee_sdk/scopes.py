"""What an agent can ask for."""

from dataclasses import dataclass
from typing import Literal

CONVERSATIONS = "conversations"
COLLECTIONS = ("knowledge", "contacts", "profile")
"""The sealed collections that stand outside any session."""


@dataclass(frozen=True, slots=True)
class Scope:
    id: str
    sensitivity: Literal["low", "medium", "high"]
    prompt_key: str
    """The i18n key of the words in which a person is asked."""
    collection: str | None = None
    """Where its sealed items are; None if the server knows the answer anyway."""
    own_sessions_only: bool = False
    can_narrow_to_tags: bool = False


SCOPES = {
    scope.id: scope
    for scope in (
        Scope("profile:read", "low", "scope.profile"),
        Scope("profile:read.full", "high", "scope.profile_full", "profile"),
        Scope("contacts:read", "high", "scope.contacts", "contacts"),
        Scope("conversations:read", "medium", "scope.conversations", CONVERSATIONS, own_sessions_only=True),
        Scope("conversations:read.all", "high", "scope.conversations_all", CONVERSATIONS),
        Scope("knowledge:read", "medium", "scope.knowledge", "knowledge", can_narrow_to_tags=True),
        Scope("notification:read", "low", "scope.notifications"),
    )
}

ONE_TIME = 0
PERMANENT = -1
DEFAULT_DAYS = 30
"""Offered in place of a permanent scope, which a person has to pick on purpose."""


def default_lookback_days(duration_days: int) -> int:
    return duration_days if duration_days > 0 else 7
