"""The compiled core: its C source, how that is built, and how Python calls it."""
