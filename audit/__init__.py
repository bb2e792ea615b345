"""The two append-only logs, and the Merkle tree that seals them."""
