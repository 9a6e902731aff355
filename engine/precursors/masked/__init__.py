"""The default method: an autoencoder masked so that no variable can be copied to its own output."""
