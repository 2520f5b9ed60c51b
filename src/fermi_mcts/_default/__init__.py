"""The default reasoner: the model names and guesses, and code does the arithmetic."""
