"""Precursors: where a flight leaves what an autoencoder expects of it."""
