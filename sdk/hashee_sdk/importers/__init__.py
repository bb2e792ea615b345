"""Read other programs' files. `discover` finds what they hold, and `pipeline` brings it into a vault."""
