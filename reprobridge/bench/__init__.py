"""Measures what refinement is worth: raw against refined, and each part of the artifact removed in turn."""
