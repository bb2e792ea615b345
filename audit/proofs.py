"""Proofs for people. One shows nothing of other people's rows but hashes."""

from collections.abc import Sequence
from typing import TypedDict
from uuid import UUID

from audit import rows, tree
from core import sql
from core.actors import Actor
from hashee_sdk.errors import HasheeError
from hashee_sdk.transparency import leaves


class Inclusion(TypedDict):
    id: UUID
    position: int
    proof: list[bytes]


def of_inclusion(*, actor: Actor, ids: Sequence[UUID], size: int) -> list[Inclusion]:
    """Leaves out each id that is not the actor's row, or is not among the first `size` entries."""
    _require_size(size)
    found: dict[int, UUID] = {}
    for log in leaves.FIELDS if ids else ():
        query = f"""
            SELECT l.position, l.row_id, r.user_id FROM audit_leaf l {rows.joined(log, "l.row_id")}
            WHERE l.row_id IN ({sql.marks(ids)})
        """  # noqa: S608
        for position, row_id, user_id in sql.rows(query, *ids):
            if position < size and user_id and sql.as_uuid(user_id) == actor.id:
                found[position] = sql.as_uuid(row_id)
    paths = tree.inclusion_proofs(sorted(found), size)
    return [{"id": found[position], "position": position, "proof": path} for position, path in paths.items()]


def of_consistency(*, old_size: int, size: int) -> list[bytes]:
    _require_size(size)
    if old_size > size:
        raise HasheeError("INVALID_REQUEST", "old_size: Must not be above size.")
    return tree.consistency_proof(old_size, size)


def _require_size(size: int) -> None:
    if size > (stored := tree.stored_size()):
        raise HasheeError("INVALID_REQUEST", f"size: The tree has {stored} entries.")
