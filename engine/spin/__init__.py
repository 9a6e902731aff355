"""The altitude lost in a spin: a simulator, the networks trained on it, and their forecasts."""
