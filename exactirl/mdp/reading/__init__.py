"""From plain data and arrays to exact numbers, rewards, policies and models."""
