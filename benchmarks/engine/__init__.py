"""The embedded engine against its peers and its ceiling. See docs/engine.md."""
