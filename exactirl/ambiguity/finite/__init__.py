"""Ambiguity and robustness on a finite set of rewards."""
