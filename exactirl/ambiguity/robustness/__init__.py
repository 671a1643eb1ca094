"""What a wrong model of behaviour costs."""
