"""A simulated fleet, so that a new workspace has something to explore."""
