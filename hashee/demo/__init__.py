"""`hashee-server demo`: sample people and data, on a server that keeps nothing."""
