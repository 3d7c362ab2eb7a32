"""The append-only, hash-chained log and its recorder."""
