"""Whole sheets: how a model writes them, and how each is checked, mended and weighed."""
