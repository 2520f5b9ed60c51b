"""One-line formulas, which a weaker model can write."""
