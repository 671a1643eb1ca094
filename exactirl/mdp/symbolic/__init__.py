"""Models with parameters, and their optimal actions over the whole domain."""
