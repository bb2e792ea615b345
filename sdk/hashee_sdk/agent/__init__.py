"""An agent's client."""
