"""The behavioural models: optimal, Boltzmann-rational and maximal causal entropy policies."""
