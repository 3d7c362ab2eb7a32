"""Explains a disagreement by rerunning, and tests a claim from its other sides."""
