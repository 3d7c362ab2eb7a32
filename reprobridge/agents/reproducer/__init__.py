"""Runs an experiment without knowing what it should give."""
