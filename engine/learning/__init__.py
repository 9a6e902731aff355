"""The one Keras training loop, with export and inference."""
