"""How two rewards are related in one model, with the witness."""
