"""Subspaces of rewards, and the transformations that move along them."""
