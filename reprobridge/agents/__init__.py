"""Each agent is a function: an event and its ports in, events out."""
