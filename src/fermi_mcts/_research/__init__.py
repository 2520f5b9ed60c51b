"""Many questions at once: reading them, answering them, scoring and reporting; and training."""
