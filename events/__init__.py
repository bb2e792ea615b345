"""Each recipient's numbered queue of events, and people's notifications. Plain ids only."""
