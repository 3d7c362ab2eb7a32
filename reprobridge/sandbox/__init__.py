"""Runs other people's code in isolation, and records from outside what it did."""
