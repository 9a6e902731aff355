"""Spin prediction: on traces, on catalogued flights, and the models behind it."""
