"""The Merkle tree of RFC 6962, with proofs checked as in RFC 9162, section 2.1."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()

Span = tuple[int, int]
"""A run of leaves: its first, and the one after its last."""


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root_of(peaks: Sequence[bytes]) -> bytes:
    """The hash of a span, from those of its `full_subtrees`."""
    if not peaks:
        return EMPTY_ROOT
    root = peaks[-1]
    for peak in peaks[-2::-1]:
        root = node_hash(peak, root)
    return root


def full_subtrees(span: Span) -> list[Span]:
    """Split a span of the tree into subtrees whose sizes are powers of two, largest first."""
    start, end = span
    parts = []
    while start < end:
        size = 1 << (end - start).bit_length() - 1
        parts.append((start, start + size))
        start += size
    return parts


class Frontier:
    """The right edge of a tree: all that is needed to extend it, in logarithmic space."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self._peaks = list(peaks)

    @property
    def root(self) -> bytes:
        return root_of(self._peaks)

    def append(self, leaf: bytes) -> bytes:
        """Add a leaf's hash. Returns it, followed by the hash of each subtree that it completes."""
        completed = top = leaf
        pairs = self.size
        while pairs & 1:
            top = node_hash(self._peaks.pop(), top)
            completed += top
            pairs >>= 1
        self._peaks.append(top)
        self.size += 1
        return completed


def inclusion_spans(position: int, size: int) -> list[Span]:
    """The spans whose hashes, in order, prove that leaf `position` is in the tree of `size` leaves."""
    return _siblings(position, size, 0)


def consistency_spans(old_size: int, size: int) -> list[Span]:
    """The spans whose hashes, in order, prove that the tree of `size` leaves extends that of `old_size`."""
    if old_size == size:
        return []
    last = old_size & -old_size  # The size of the old tree's last full subtree.
    known = last == old_size  # It is the old root, which the verifier has.
    path = _siblings(old_size - 1, size, last.bit_length() - 1)
    return path if known else [(old_size - last, old_size), *path]


def _siblings(position: int, size: int, lowest_level: int) -> list[Span]:
    spans = []
    for level in range(lowest_level, (size - 1).bit_length()):
        start = (position >> level ^ 1) << level
        if start < size:
            end = start + (1 << level)
            spans.append((start, end if end < size else size))
    return spans


def is_included(leaf: bytes, position: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """Whether `proof` shows that `leaf`, a hash, is at `position` in the tree of `size` and `root`."""
    if not (0 <= position < size and len(leaf) == HASH_BYTES):
        return False
    roots = _climb(leaf, position, size - 1, proof)
    return roots is not None and roots[1] == root


def is_consistent(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    """Whether `proof` shows that a tree extends an older one. Nothing is proved of an empty tree."""
    if not 0 < old_size <= size:
        return False
    if old_size == size:
        return not proof and old_root == root
    if old_size.bit_count() == 1:
        proof = [old_root, *proof]
    if not proof or len(proof[0]) != HASH_BYTES:
        return False
    level = (old_size & -old_size).bit_length() - 1
    return _climb(proof[0], old_size - 1 >> level, size - 1 >> level, proof[1:]) == (old_root, root)


def _climb(start: bytes, node: int, last: int, path: Sequence[bytes]) -> tuple[bytes, bytes] | None:
    """The roots of the tree that ends at `node` and of the whole tree; None if `path` does not fit."""
    prefix = whole = start
    for sibling in path:
        if last == 0 or len(sibling) != HASH_BYTES:
            return None
        if node & 1 or node == last:
            prefix, whole = node_hash(sibling, prefix), node_hash(sibling, whole)
            while node and not node & 1:
                node, last = node >> 1, last >> 1
        else:
            whole = node_hash(whole, sibling)
        node, last = node >> 1, last >> 1
    return (prefix, whole) if last == 0 else None
