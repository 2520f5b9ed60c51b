"""Running text: the quantities in it, the unit that a question wants, and what names suggest."""
