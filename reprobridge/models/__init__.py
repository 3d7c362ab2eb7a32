"""Language models as proposers: their APIs, budgets and records, and the tools that they may use."""
