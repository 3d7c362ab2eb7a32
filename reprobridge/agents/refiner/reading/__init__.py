"""What a repository says about itself: commands, options and dependencies."""
