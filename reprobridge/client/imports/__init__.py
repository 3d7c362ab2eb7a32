"""Import another challenge's records, and read what they come to."""
