"""Rules as data, and the stall and loss-of-control indices: all that needs no training."""
