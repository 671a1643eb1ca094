"""How far apart rewards with the same data can be."""
