"""One question being worked on, and what the default and the published method both do with it."""
