"""The Hashee SDK: clients for people and for agents."""
