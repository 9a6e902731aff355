"""The risk matrix, the monthly index, its forecast, and the paper's network."""
