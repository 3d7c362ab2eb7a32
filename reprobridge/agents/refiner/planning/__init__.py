"""From a claim's label to the command that computes it."""
