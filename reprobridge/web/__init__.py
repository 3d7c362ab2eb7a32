"""The web front door: pages, an API and feeds. It reads the log and publishes events, and holds no rule."""
