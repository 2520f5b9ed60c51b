"""What a model may write next."""
