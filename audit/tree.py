"""Reads the stored Merkle tree."""

from collections.abc import Collection, Iterable
from itertools import chain

from core import sql
from hashee_sdk.errors import HasheeError
from hashee_sdk.transparency import merkle
from hashee_sdk.transparency.merkle import HASH_BYTES, Frontier, Span


def damaged() -> HasheeError:
    return HasheeError(
        "UNAVAILABLE",
        "The log's tree does not match its signed checkpoint. Run `hashee-server audit verify`.",
    )


def stored_size() -> int:
    [(last,)] = sql.rows("SELECT MAX(position) FROM audit_leaf")
    return 0 if last is None else int(last) + 1


def frontier(size: int) -> Frontier:
    peaks = merkle.full_subtrees((0, size))
    hashes = _hashes_of(peaks)
    return Frontier(size, [hashes[peak] for peak in peaks])


def inclusion_proofs(positions: Iterable[int], size: int) -> dict[int, list[bytes]]:
    paths = {position: merkle.inclusion_spans(position, size) for position in positions}
    hashes = _hashes_of(set(chain.from_iterable(paths.values())))
    return {position: [hashes[span] for span in path] for position, path in paths.items()}


def consistency_proof(old_size: int, size: int) -> list[bytes]:
    spans = merkle.consistency_spans(old_size, size)
    hashes = _hashes_of(spans)
    return [hashes[span] for span in spans]


def _hashes_of(spans: Collection[Span]) -> dict[Span, bytes]:
    if not spans:
        return {}
    parts = {span: merkle.full_subtrees(span) for span in spans}
    # A full subtree's hash is stored with its last leaf.
    lasts = {end - 1 for _, end in chain.from_iterable(parts.values())}
    query = f"SELECT position, hashes FROM audit_leaf WHERE position IN ({sql.numbers(lasts)})"  # noqa: S608
    stored = dict(sql.rows(query))
    if len(stored) < len(lasts):
        raise damaged()

    def hash_of(start: int, end: int) -> bytes:
        levels = (end - start).bit_length()
        return bytes(stored[end - 1][(levels - 1) * HASH_BYTES : levels * HASH_BYTES])

    return {span: merkle.root_of([hash_of(*part) for part in parts[span]]) for span in spans}
