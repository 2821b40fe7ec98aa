"""The HTTP API. It imports no machine-learning framework."""
