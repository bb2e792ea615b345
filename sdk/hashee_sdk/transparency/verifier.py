"""Checks a person's own log without trusting the server that serves it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.primitives import unb64
from hashee_sdk.transparency import leaves, merkle
from hashee_sdk.transparency.checkpoints import Checkpoint, Verifier
from hashee_sdk.transport import Api

_ROUTES = {leaves.ACCESS_LOG: "/v1/log", leaves.AUDIT_LOG: "/v1/audit-log"}


@dataclass(frozen=True, slots=True)
class Seen:
    """What one run saw, which the next one holds the server to."""

    verifier_key: str
    checkpoint: str
    rows: dict[str, str]
    """Each row's id, and its leaf hash in hexadecimal."""


@dataclass(frozen=True, slots=True)
class Outcome:
    seen: Seen
    size: int
    problems: list[str]
    restart: str | None
    """What the server says of a new epoch since the last run. It explains a problem, but excuses none."""


@dataclass(slots=True)
class _Rows:
    hashes: dict[str, str] = field(default_factory=dict)
    numbers: dict[UUID, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))

    def read(self, api: Api, log: str, route: str) -> None:
        cursors, query = set(), {"limit": limits.PAGE_ITEMS}
        while True:
            page = api.call("GET", route, query=query)
            for row in page["rows"]:
                # Parsed, so that nothing but an id can reach a terminal.
                row_id = str(UUID(row["id"]))
                self.hashes[row_id] = leaves.hash_of(log, row).hex()
                if log == leaves.ACCESS_LOG:
                    self.numbers[UUID(row["grant_id"])][row_id] = int(row["number"])
            if not (cursor := page["next_cursor"]):
                return
            if cursor in cursors:
                raise ValueError("the pages go round in a circle")
            cursors.add(cursor)
            query["cursor"] = cursor

    def first_gap(self, grant_id: UUID) -> int | None:
        numbers = enumerate(sorted(self.numbers[grant_id].values()), 1)
        return next((wanted for wanted, number in numbers if number != wanted), None)


def verify_log(
    api: Api, last: Seen | None, progress: Callable[[int, int], object] = lambda done, total: None
) -> Outcome:
    """Check the signature, consistency with `last`, each row's inclusion, and that no row is missing."""
    try:
        return _verify(api, last, progress)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise HasheeError("VERIFICATION_FAILED", "The server's log or proofs are malformed.") from error


def _verify(api: Api, last: Seen | None, progress: Callable[[int, int], object]) -> Outcome:
    # Rows come first: the checkpoint must then cover them all, so none can stay "not sealed yet".
    rows = _Rows()
    for log, route in _ROUTES.items():
        rows.read(api, log, route)
    gaps = list(_gaps(api, rows))
    answer = api.call("GET", "/v1/log/checkpoint")
    seen = Seen(answer["verifier_key"], answer["checkpoint"], rows.hashes)
    head = Verifier.parse(seen.verifier_key).open(seen.checkpoint)

    problems = [*(_changes(api, last, seen, head) if last else ()), *gaps]
    # What the last run proved is still in a tree that extends that one.
    proved = last.rows if last and not problems else {}
    problems += _unproved(
        api, {row: leaf for row, leaf in rows.hashes.items() if row not in proved}, head, progress
    )
    restarted = last and Checkpoint.unverified(last.checkpoint).origin != head.origin
    return Outcome(seen, head.size, problems, _restart(answer["restarts"]) if restarted else None)


def _gaps(api: Api, rows: _Rows) -> Iterator[str]:
    for grant_id in [grant_id for grant_id in rows.numbers if rows.first_gap(grant_id)]:
        # A row that committed while the pages went by leaves a gap that is not there.
        rows.read(api, leaves.ACCESS_LOG, f"/v1/grants/{grant_id}/log")
        if number := rows.first_gap(grant_id):
            yield f"The rows of grant {grant_id} break off at number {number}."


def _changes(api: Api, last: Seen, seen: Seen, head: Checkpoint) -> Iterator[str]:
    if seen.verifier_key != last.verifier_key:
        yield "The log is signed by another key than last time."
    before = Checkpoint.unverified(last.checkpoint)
    if head.size < before.size:
        yield f"The log had {before.size} entries last time, and now has only {head.size}."
    elif before.size:
        answer = api.call("GET", "/v1/log/consistency", query={"old_size": before.size, "size": head.size})
        proof = [unb64(step) for step in answer["proof"]]
        if not merkle.is_consistent(before.size, before.root, head.size, head.root, proof):
            yield f"The log's first {before.size} entries are not the ones that were signed last time."
    for row_id, leaf in last.rows.items():
        if row_id not in seen.rows:
            yield f"Row {row_id} is gone."
        elif seen.rows[row_id] != leaf:
            yield f"Row {row_id} has changed."


def _unproved(
    api: Api, hashes: dict[str, str], head: Checkpoint, progress: Callable[[int, int], object]
) -> Iterator[str]:
    ids = list(hashes)
    for start in range(0, len(ids), limits.PAGE_ITEMS):
        progress(start, len(ids))
        some = ids[start : start + limits.PAGE_ITEMS]
        answer = api.call("POST", "/v1/log/proofs", body={"size": head.size, "ids": some})
        proofs = {each["id"]: each for each in answer["proofs"]}
        for row_id in some:
            if not (row_id in proofs and _proves(proofs[row_id], bytes.fromhex(hashes[row_id]), head)):
                yield f"Row {row_id} is not in the signed tree."


def _proves(inclusion: dict[str, Any], leaf: bytes, head: Checkpoint) -> bool:
    proof = [unb64(step) for step in inclusion["proof"]]
    return merkle.is_included(leaf, inclusion["position"], head.size, proof, head.root)


def _restart(restarts: list[dict[str, Any]]) -> str:
    if not restarts:
        return "The server calls this a different log from the one that you checked last time."
    when, kept = datetime.fromisoformat(restarts[-1]["started_at"]), int(restarts[-1]["start_size"])
    return (
        f"The server says that its log began a new epoch on {when:%Y-%m-%d %H:%M} UTC with {kept} entries, "
        "as after a restore from backup."
    )
