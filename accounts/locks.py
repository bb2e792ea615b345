from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from accounts.models import User
from events import outbox
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.keys import PublicKeys


class Change(NamedTuple):
    """Proof that the owner's row is locked, and the time read after it was."""

    owner: User
    now: datetime

    @property
    def owner_keys(self) -> PublicKeys:
        if not (keys := self.owner.keys):
            raise HasheeError("CONFLICT", "This account has no vault key yet.")
        return keys


@contextmanager
def changing(owner_id: UUID) -> Iterator[Change]:
    """The transaction of every change to someone's data.

    Locks are taken in one order: the owner, then grants or shares by id, then event counters.
    """
    with outbox.atomic():
        owner = User.objects.select_for_update(no_key=True).filter(id=owner_id).first()
        if not owner:
            raise HasheeError("NOT_FOUND", "There is no such person.")
        yield Change(owner, timezone.now())
