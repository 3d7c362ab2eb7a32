"""Tables folded from the log. They are disposable."""
