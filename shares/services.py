from collections.abc import Sequence
from uuid import UUID

from accounts.locks import Change
from core.actors import Actor


def end_links(change: Change, actor: Actor, session_ids: Sequence[UUID] | None = None) -> None:
    """Revoke the owner's live links to these sessions, or to all."""
