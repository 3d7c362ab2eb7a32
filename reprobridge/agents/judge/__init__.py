"""Asks for the work that a claim needs, and issues its verdict."""
