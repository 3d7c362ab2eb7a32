"""The folder that a refinement leaves behind."""
