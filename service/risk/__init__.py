"""The occurrence register, and what a manager reads from it."""
