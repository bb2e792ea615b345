"""The tamper-evident log: its tree, checkpoints and leaves. docs/auditing.md has the formats."""
