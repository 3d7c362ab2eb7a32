"""Wires agents, recorder and ports into a running system. Nothing else knows them all."""
