"""From a program's output to the one number that a label names."""
