"""Claims, evidence, events and the verdict rules. Pure: no I/O and no clock."""
