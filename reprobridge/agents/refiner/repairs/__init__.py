"""The smallest change that answers a failure."""
