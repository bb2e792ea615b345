"""The key that signs checkpoints, which the database never holds, and the epochs that it signs them in."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.utils import timezone

from audit import tree
from audit.models import Epoch
from core import sql
from hashee_sdk.transparency.checkpoints import Checkpoint, Signer, Verifier
from hashee_sdk.transparency.merkle import Frontier

_TREE_LOCK = int.from_bytes(b"hashee")


def signer() -> Signer:
    return _signer_for(settings.HASHEE_SIGNING_KEY)


@cache
def _signer_for(key: str) -> Signer:
    if not re.fullmatch("[0-9a-fA-F]{64}", key):
        raise ImproperlyConfigured(
            "HASHEE_SIGNING_KEY, or log-signing.key in the data folder, must be 64 hexadecimal digits."
        )
    return Signer(bytes.fromhex(key))


def require_signing_key() -> None:
    with locked_epoch() as epoch:
        require_key_of(epoch)


def require_key_of(epoch: Epoch) -> None:
    if epoch.verifier_key != str(signer().verifier):
        raise ImproperlyConfigured(
            f"The log was signed by {epoch.verifier_key.partition('+')[0]}, but this server's key is "
            f"{signer().verifier.name}. Give every node the first one's log-signing.key, in its data folder "
            "or as HASHEE_SIGNING_KEY. If that key is lost, run `hashee-server audit new-epoch`."
        )


def current_epoch() -> Epoch | None:
    return Epoch.objects.order_by("number").last()


@contextmanager
def locked_epoch() -> Iterator[Epoch]:
    """A transaction in which nobody else extends the tree. Makes the first epoch if there is none."""
    with transaction.atomic():
        if connection.vendor == "postgresql":  # SQLite has only one writer.
            sql.run("SELECT pg_advisory_xact_lock(%s)", _TREE_LOCK)
        yield current_epoch() or begin_epoch(1, Frontier())


def begin_epoch(number: int, frontier: Frontier) -> Epoch:
    # Random, since restoring one backup twice would repeat a number, and one origin must never fork.
    origin = f"{signer().verifier.name}/{secrets.token_hex(6)}"
    return Epoch.objects.create(
        number=number,
        started_at=timezone.now(),
        start_size=frontier.size,
        verifier_key=str(signer().verifier),
        checkpoint=signer().sign(Checkpoint(origin, frontier.size, frontier.root)),
    )


def signed_frontier(epoch: Epoch) -> Frontier:
    """The stored tree's edge, if the epoch's checkpoint vouches for it.

    Extending an unchecked tree would put a real signature on whatever the database's owner had made of it.
    """
    if not Verifier.parse(epoch.verifier_key).has_signed(epoch.checkpoint):
        raise tree.damaged()
    checkpoint = Checkpoint.unverified(epoch.checkpoint)
    frontier = tree.frontier(tree.stored_size())
    if (frontier.size, frontier.root) != (checkpoint.size, checkpoint.root):
        raise tree.damaged()
    return frontier
