"""Reads flight recordings. The format is chosen by a file's content, never by its name."""

from forewarn.engine.readers.reading import read, read_source

__all__ = ["read", "read_source"]
