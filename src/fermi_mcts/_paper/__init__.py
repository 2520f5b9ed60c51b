"""The published method, and the baselines that it was compared with."""
