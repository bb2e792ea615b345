"""The Hashee SDK: clients for people and for agents."""

from importlib import import_module
from typing import TYPE_CHECKING

from hashee_sdk._version import __version__
from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from hashee_sdk.agent.asynchronous import AsyncAgentClient
    from hashee_sdk.agent.client import AgentClient
    from hashee_sdk.formats.keys import new_vault_key
    from hashee_sdk.results import Event
    from hashee_sdk.user.client import UserClient

__all__ = [
    "AgentClient",
    "AsyncAgentClient",
    "Event",
    "HasheeError",
    "UserClient",
    "__version__",
    "new_vault_key",
]

# Loaded on first use: the server needs only the formats, and `hashee --help` needs nothing.
_HOMES = {
    "AgentClient": "agent.client",
    "AsyncAgentClient": "agent.asynchronous",
    "Event": "results",
    "UserClient": "user.client",
    "new_vault_key": "formats.keys",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
