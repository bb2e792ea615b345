"""People, agents, the relations between them, tokens and enrolled keys."""
