"""The audit trail: the recorder, and everything that reads, checks, exports or restores its log."""
