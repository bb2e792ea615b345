from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from hashee_sdk.errors import HasheeError


@dataclass(frozen=True, slots=True)
class Actor:
    """Whoever is acting. Services take one, and decide for themselves what it may do."""

    kind: Literal["user", "agent", "system", "anonymous"]
    id: UUID
    full_access: bool = False
    """A browser, or a token made for it. Any program that runs as the user can use an ordinary token."""
    is_admin: bool = False
    credential: str = ""
    """Names the token or login in use, so that a stream can be dropped when that ends."""

    is_authenticated = True  # What DRF asks of `request.user`.

    def require_full_access(self, to: str) -> None:
        if not self.full_access:
            raise HasheeError(
                "FORBIDDEN", f"An ordinary token cannot {to}. Make one with full access in Settings."
            )


NOBODY = UUID(int=0)
SYSTEM = Actor("system", NOBODY, full_access=True, is_admin=True)
"""Housekeeping, and commands run on the server."""
ANONYMOUS = Actor("anonymous", NOBODY)
