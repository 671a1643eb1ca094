"""Every reward that explains an observed policy."""
