"""Finds out how a reproduction's number was made."""
