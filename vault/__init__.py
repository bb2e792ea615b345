"""The sealed item and its change number."""
