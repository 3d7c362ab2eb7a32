"""Reproduce a paper's claims from its code, with audited verdicts and a verifiable log."""
