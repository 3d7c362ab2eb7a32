"""Turns a raw repository into a runnable, hash-pinned artifact."""
