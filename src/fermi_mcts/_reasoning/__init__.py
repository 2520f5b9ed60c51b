"""The two reasoners, their rewards and prompts, and the choice of an answer."""
