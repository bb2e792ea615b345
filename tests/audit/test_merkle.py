"""The tree and checkpoint formats, against other projects' vectors and against RFC 6962's own recursion."""

import json
from base64 import b64decode

import pytest

from hashee_sdk.transparency import merkle
from hashee_sdk.transparency.checkpoints import Checkpoint, Signer, Verifier
from tests.cast import refused

LEAVES = [merkle.leaf_hash(bytes([n])) for n in range(40)]


def root(hashes):
    if len(hashes) == 1:
        return hashes[0]
    split = 1 << (len(hashes) - 1).bit_length() - 1
    return merkle.node_hash(root(hashes[:split]), root(hashes[split:]))


def cases(shared, name):
    found = [json.loads(line) for line in (shared / "vectors" / name).read_text().splitlines()]
    assert {case["wantErr"] for case in found} == {True, False}
    return [(case, [b64decode(step) for step in case["proof"] or []]) for case in found]


def test_inclusion_vectors(shared):
    for case, proof in cases(shared, "merkle-inclusion.jsonl"):
        leaf, top = b64decode(case["leafHash"]), b64decode(case["root"])
        assert merkle.is_included(leaf, case["leafIdx"], case["treeSize"], proof, top) != case["wantErr"], (
            case
        )


def test_consistency_vectors(shared):
    for case, proof in cases(shared, "merkle-consistency.jsonl"):
        old, new = b64decode(case["root1"]), b64decode(case["root2"])
        assert merkle.is_consistent(case["size1"], old, case["size2"], new, proof) != case["wantErr"], case


def test_checkpoint_vectors(shared):
    vectors = json.loads((shared / "vectors/checkpoints.json").read_text())
    verifier, frontier = Verifier.parse(vectors["verifier_key"]), merkle.Frontier()
    for note, leaf in zip(vectors["checkpoints"], [*vectors["leaves"], ""], strict=True):
        assert verifier.open(note) == Checkpoint("example.com/log/testdata", frontier.size, frontier.root)
        frontier.append(merkle.leaf_hash(leaf.encode()))


def test_every_proof_of_every_small_tree_holds():
    frontier = merkle.Frontier()
    for size in range(1, len(LEAVES) + 1):
        frontier.append(LEAVES[size - 1])
        assert frontier.root == root(LEAVES[:size])
        for at in range(size):
            proof = [root(LEAVES[start:end]) for start, end in merkle.inclusion_spans(at, size)]
            assert merkle.is_included(LEAVES[at], at, size, proof, frontier.root)
            assert not merkle.is_included(LEAVES[at - 1], at, size, proof, frontier.root)
            proof = [root(LEAVES[start:end]) for start, end in merkle.consistency_spans(at + 1, size)]
            assert merkle.is_consistent(at + 1, root(LEAVES[: at + 1]), size, frontier.root, proof)
            assert not merkle.is_consistent(at + 1, LEAVES[-1], size, frontier.root, proof)


SIGNER, WITNESS = Signer(bytes(32)), Signer(b"w" * 32)
HEAD = Checkpoint("example.org/log", 7, LEAVES[0])
NOTE = SIGNER.sign(HEAD)


def test_a_witness_may_sign_too():
    assert SIGNER.verifier.open(WITNESS.sign(HEAD) + NOTE.splitlines(keepends=True)[-1]) == HEAD


@pytest.mark.parametrize(
    "note",
    [
        "",
        WITNESS.sign(HEAD),
        NOTE.replace("\n7\n", "\n8\n"),
        NOTE.replace("\n7\n", "\n07\n"),
        NOTE.replace("example", "exemple"),
        NOTE.replace("\n\n", "\nextension\n\n"),
        NOTE[:-9] + "\n",
        NOTE.rpartition("—")[0],
    ],
)
def test_an_altered_note_is_refused(note):
    with refused("VERIFICATION_FAILED"):
        SIGNER.verifier.open(note)


def test_a_verifier_key_must_match_its_own_id():
    assert Verifier.parse(str(SIGNER.verifier)) == SIGNER.verifier
    with refused("KEY_INVALID"):
        Verifier.parse(f"x{SIGNER.verifier}")
