"""Hashee's key formats, version 1. `web/formats/` is their twin, and `tests/vectors.json` holds both equal."""
