"""Whether two rewards order policies alike under every transition function."""
