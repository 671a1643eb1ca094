"""Worst-case regret, and the constants that bound it by a distance."""
