"""Values, occupancy measures and optimal actions."""
