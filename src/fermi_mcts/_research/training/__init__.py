"""Training the small weights that ride on a frozen model."""
