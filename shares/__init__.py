"""Read-only links to a session."""
