"""Exact solutions of square linear systems."""
