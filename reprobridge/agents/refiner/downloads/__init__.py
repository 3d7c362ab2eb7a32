"""Data that the code downloads: fetched beforehand, pinned by hash, and served without a network."""
