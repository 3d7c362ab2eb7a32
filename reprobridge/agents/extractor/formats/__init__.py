"""One reader for each format. Each gives a Paper, and knows nothing of claims."""
