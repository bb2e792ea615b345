"""What every app shares: actors, the API's base view and envelope, headers, logging and rate limits."""
