"""Recomputes the tree from the rows, and says what does not match. It runs in flat memory."""

# ruff: noqa: S608 (only constants are written into these statements)

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from audit import guards, rows, signing, tallies, tree
from audit.models import Epoch, Leaf, Queued
from audit.services import record
from core import sql
from core.actors import Actor
from hashee_sdk.errors import HasheeError
from hashee_sdk.transparency import leaves
from hashee_sdk.transparency.checkpoints import Checkpoint, Verifier
from hashee_sdk.transparency.merkle import EMPTY_ROOT, HASH_BYTES, Frontier

ON_RECORD = "log.verification"
MOST_PROBLEMS = 20
RECENT_ENTRIES = 1_000
_BATCH = 5_000

Progress = Callable[[int, int], object]
"""Is told how many entries are done, and how many there are."""


@dataclass(slots=True)
class Report:
    size: int
    problems: list[str]
    whole: bool = True
    """Whether every row was checked."""

    def put_on_record(self, actor: Actor) -> None:
        record(actor, "CREATE", ON_RECORD, "", entries=self.size, problems=self.problems)


def verify(
    kept: Sequence[str] = (), *, key: Verifier | None = None, progress: Progress = lambda done, size: None
) -> Report:
    """Check every row. `kept` are checkpoints from outside the database; without one, a rewrite by someone
    who also holds the signing key cannot show.
    """
    key = key or signing.signer().verifier
    head, problems = _head(key)
    wanted = [Checkpoint.unverified(note) for note in kept]
    roots = dict.fromkeys((each.size for each in (head, *wanted)), b"")
    found = list(islice(_scan(Frontier(), head.size, roots, progress), MOST_PROBLEMS))
    found += _slipped_in()
    if not found:
        # These say less than the name of a row does, and would only repeat it.
        found += _root_problems(head, roots)
        found += _gaps() or _miscounts()
    for note, checkpoint in zip(kept, wanted, strict=True):
        found += _kept_problems(note, checkpoint, head, roots[checkpoint.size], key)
    return Report(head.size, found + problems + _guard_problems())


def spot_check() -> Report:
    """The guards, the signature, the tree's edge and the newest rows: as much as a page can wait for."""
    head, problems = _head(signing.signer().verifier)
    if head.size <= RECENT_ENTRIES and not Queued.objects.all()[RECENT_ENTRIES:].exists():
        return verify()
    roots = {head.size: b""}
    try:
        start = tree.frontier(max(0, head.size - RECENT_ENTRIES))
    except HasheeError as error:
        return Report(head.size, [error.message, *problems], whole=False)
    found = list(islice(_scan(start, head.size, roots, lambda done, size: None), MOST_PROBLEMS))
    return Report(
        head.size, (found or _root_problems(head, roots)) + problems + _guard_problems(), whole=False
    )


def _head(key: Verifier) -> tuple[Checkpoint, list[str]]:
    stored = tree.stored_size()  # First, since sealing may go on meanwhile.
    epoch = signing.current_epoch()
    unsigned = Checkpoint("", stored, b"" if stored else EMPTY_ROOT)
    if not epoch:
        return unsigned, ["The log's checkpoint was removed."] if stored else []
    try:
        head = Checkpoint.unverified(epoch.checkpoint)
    except HasheeError:
        return unsigned, ["The log's checkpoint is unreadable."]
    problems = [] if key.has_signed(epoch.checkpoint) else [f"The checkpoint is not signed by {key.name}."]
    if stored > head.size:
        extra = Leaf.objects.filter(position__gte=head.size).order_by("position")[0]
        problems.append(f"Slipped in: {extra.log} row {extra.row_id} is in the tree, but was never signed.")
    return head, problems


def _scan(frontier: Frontier, size: int, roots: dict[int, bytes], progress: Progress) -> Iterator[str]:
    """Extend `frontier` to `size`, and fill in `roots` for each size among its keys that is passed."""
    while True:
        start = frontier.size
        if start in roots:
            roots[start] = frontier.root
        progress(start, size)
        if start == size:
            return
        end = min(start + _BATCH, *(stop for stop in roots if stop > start), size)
        entries = _entries(start, end)
        for position in range(start, end):
            stored, computed = entries.get(position, (None, None))
            if stored is None or computed != stored[:HASH_BYTES]:
                leaf = Leaf.objects.filter(position=position).first()
                if not leaf:
                    yield f"Removed: entry {position} of {size} is gone from the tree."
                    return
                fate = "Removed" if stored is None else "Changed"
                yield f"{fate}: {leaf.log} row {leaf.row_id} (entry {position})."
                # Going on from what was sealed lets each later row be judged by itself.
                frontier.append(_as_bytes(leaf.hashes)[:HASH_BYTES])
            elif frontier.append(computed) != stored:
                yield f"Changed: the tree's hashes at entry {position} do not follow from the entries before."
                return


def _entries(start: int, end: int) -> dict[int, tuple[bytes, bytes | None]]:
    """For each position whose row exists: the stored hashes, and the row's hash as it is now."""
    entries = {}
    for log in leaves.FIELDS:
        query = f"""
            SELECT l.position, l.hashes, {rows.columns(log)} FROM audit_leaf l {rows.joined(log, "l.row_id")}
            WHERE l.position >= %s AND l.position < %s AND l.log = %s
        """
        for row in sql.rows(query, start, end, log):
            entries[row[0]] = (row[1], rows.leaf_hash(log, row[2:]))
    return entries


def _as_bytes(stored: object) -> bytes:
    return stored if isinstance(stored, bytes) else b""  # A column of SQLite takes any type.


def _root_problems(head: Checkpoint, roots: dict[int, bytes]) -> list[str]:
    if not head.root or roots[head.size] == head.root:
        return []
    return ["The tree was rebuilt: its root is not the one that was signed."]


def _slipped_in() -> list[str]:
    problems = []
    for log in leaves.FIELDS:
        query = f"""
            SELECT id FROM {log} r
            WHERE NOT EXISTS (SELECT 1 FROM audit_leaf l WHERE l.row_id = r.id AND l.log = %s)
            EXCEPT SELECT row_id FROM audit_queue ORDER BY 1 LIMIT %s
        """
        for (row_id,) in sql.rows(query, log, MOST_PROBLEMS):
            problems.append(f"Slipped in: {log} row {_shown(row_id)} was never sealed.")
    return problems


def _gaps() -> list[str]:
    query = """
        SELECT grant_id FROM grant_access_log GROUP BY grant_id
        HAVING MIN(number) <> 1 OR MAX(number) <> COUNT(*) LIMIT %s
    """
    return [
        f"Removed or slipped in: the rows of grant {_shown(grant_id)} do not count up from 1."
        for (grant_id,) in sql.rows(query, MOST_PROBLEMS)
    ]


def _miscounts() -> list[str]:
    return [
        f"Changed: the daily tally ({wrong[0]}) of {_shown(wrong[1])} on {wrong[2]} differs from the log."
        for log in leaves.FIELDS
        if (wrong := tallies.first_miscount(log))
    ]


def _shown(stored_id: str) -> str:
    try:
        return str(sql.as_uuid(stored_id))
    except (AttributeError, TypeError, ValueError):
        return repr(stored_id)


def _kept_problems(note: str, kept: Checkpoint, head: Checkpoint, root: bytes, key: Verifier) -> list[str]:
    epochs = list(Epoch.objects.order_by("number"))
    keys = [key, *(Verifier.parse(epoch.verifier_key) for epoch in epochs[:-1])]
    if not any(each.has_signed(note) for each in keys):
        return ["The kept checkpoint is not signed by this log's key: it is damaged, or is another log's."]
    if root == kept.root:
        return []
    if kept.size > head.size:
        problem = f"The kept checkpoint has {kept.size} entries, but the log now has only {head.size}."
    else:
        problem = f"The log's first {kept.size} entries are not the ones in the kept checkpoint."
    # Whoever can rewrite the log can claim a restore, so one explains a difference but never excuses it.
    restores = [epoch for epoch in epochs[1:] if epoch.start_size < kept.size and kept.origin != head.origin]
    if restores:
        problem += (
            f" The log says that it began a new epoch on {restores[-1].started_at:%Y-%m-%d %H:%M} UTC with "
            f"{restores[-1].start_size} entries, as after a restore from backup. Later entries are lost."
        )
    return [problem]


def _guard_problems() -> list[str]:
    return [f"The logs are unguarded: {problem}." for problem in guards.guard_problems()]
