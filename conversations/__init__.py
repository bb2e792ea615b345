"""Sessions, messages and rounds."""
