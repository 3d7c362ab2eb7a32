"""Turns a paper into testable claims."""
