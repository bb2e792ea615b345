"""A person's client. Each module adds one topic to `UserClient`."""
