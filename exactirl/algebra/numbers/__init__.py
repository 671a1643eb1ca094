"""The numbers that users get back: fractions, surds, logarithms and enclosures."""
