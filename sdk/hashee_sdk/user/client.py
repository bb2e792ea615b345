from collections.abc import Iterator
from functools import cached_property

from hashee_sdk.feed import Feed
from hashee_sdk.results import Event
from hashee_sdk.user.grants import GrantsApi
from hashee_sdk.user.records import RecordsApi
from hashee_sdk.user.sharing import SharingApi


class UserClient(RecordsApi, SharingApi, GrantsApi):
    """A person's client. It encrypts all that it writes, and the vault key never leaves it."""

    def events(self, *, idle_timeout: float | None = None) -> Iterator[Event]:
        """What has happened in the last 7 days, then each new event, until `idle_timeout` seconds bring none."""
        return self._feed.events(idle_timeout)

    @cached_property
    def _feed(self) -> Feed:
        return Feed(self.api)
