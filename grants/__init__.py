"""Scoped, timed, revocable reads by agents."""
