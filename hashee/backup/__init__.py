"""Backups. One format serves both databases, so it also moves an instance from one to the other."""
