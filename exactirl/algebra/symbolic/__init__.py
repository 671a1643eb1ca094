"""Parameters: rational functions, their signs and roots, and the cases of a domain."""
