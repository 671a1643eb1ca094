"""Ranks, kernels and subspaces of sparse matrices."""
