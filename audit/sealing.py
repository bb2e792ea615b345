"""Moves queued log rows into the Merkle tree, and signs the result. Safe on several nodes at once."""

from audit import rows, signing, tallies, tree
from audit.models import Epoch
from audit.services import record
from core import sql
from core.actors import SYSTEM
from hashee_sdk import limits
from hashee_sdk.transparency import leaves, merkle
from hashee_sdk.transparency.checkpoints import Checkpoint
from hashee_sdk.transparency.merkle import Frontier

# Stands for a row that was gone or unreadable before it could be sealed, so that verifying reports it.
_LOST = merkle.leaf_hash(leaves.encode("lost", []))


def seal_pending() -> int:
    """Seal every row that has been committed so far. Returns how many this call sealed."""
    [(newest,)] = sql.rows("SELECT MAX(id) FROM audit_queue")
    sealed, more = 0, newest is not None
    while more:
        count, more = _seal_batch(newest)
        sealed += count
    return sealed


def checkpoint() -> str:
    """A signed checkpoint that covers every row committed so far."""
    seal_pending()
    if epoch := signing.current_epoch():
        return epoch.checkpoint
    with signing.locked_epoch() as first:
        return first.checkpoint


def start_epoch(*, trust_stored_tree: bool = False) -> Epoch:
    """Sign from here on under a new origin. Call it after a restore, before anything else is sealed.

    A restored log has lost its tail. Under the old origin, its next checkpoints would contradict signed ones.
    """
    with signing.locked_epoch() as last:
        frontier = tree.frontier(tree.stored_size()) if trust_stored_tree else signing.signed_frontier(last)
        epoch = signing.begin_epoch(last.number + 1, frontier)
        record(SYSTEM, "CREATE", "log.epoch", epoch.number, entries_kept=frontier.size)
    seal_pending()
    return epoch


def _seal_batch(newest: int) -> tuple[int, bool]:
    """Returns how many rows were sealed, and whether more may be waiting."""
    with signing.locked_epoch() as epoch:
        queued = sql.rows(
            """
            SELECT q.id, q.log, q.row_id, (SELECT position FROM audit_leaf WHERE row_id = q.row_id)
            FROM audit_queue q WHERE q.id <= %s ORDER BY q.id LIMIT %s
            """,
            newest,
            limits.BATCH_ITEMS,
        )
        if not queued:
            return 0, False
        signing.require_key_of(epoch)
        frontier = signing.signed_frontier(epoch)
        # Copying the tables to another database queues their rows again, and must not seal them twice.
        fresh = {row_id: (ticket, log) for ticket, log, row_id, position in queued if position is None}
        if fresh:
            _append(frontier, fresh)
            origin = Checkpoint.unverified(epoch.checkpoint).origin
            note = signing.signer().sign(Checkpoint(origin, frontier.size, frontier.root))
            sql.run("UPDATE audit_epoch SET checkpoint = %s WHERE number = %s", note, epoch.number)
        # By id, not by range: a row with a lower id may have committed since the batch was read.
        sql.run(f"DELETE FROM audit_queue WHERE id IN ({sql.numbers(each[0] for each in queued)})")  # noqa: S608
        return len(fresh), len(queued) == limits.BATCH_ITEMS


def _append(frontier: Frontier, fresh: dict[object, tuple[int, str]]) -> None:
    hashes = {}
    for log in leaves.FIELDS:
        if tickets := sql.numbers(ticket for ticket, its_log in fresh.values() if its_log == log):
            source = f"audit_queue q {rows.joined(log, 'q.row_id')} WHERE q.id IN ({tickets})"
            for ticket, *selected in sql.rows(f"SELECT q.id, {rows.columns(log)} FROM {source}"):  # noqa: S608
                hashes[ticket] = rows.leaf_hash(log, selected)
            tallies.add(log, tickets)
    new_leaves = [
        (frontier.size, log, row_id, frontier.append(hashes.get(ticket) or _LOST))
        for row_id, (ticket, log) in fresh.items()
    ]
    sql.insert_many("INSERT INTO audit_leaf (position, log, row_id, hashes)", new_leaves)
