"""Each module lists one family of differences between two setups, as parts that can be mixed."""
