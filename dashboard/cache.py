"""Figures and scores, kept in memory under keys that name their content and model version."""

from collections.abc import Callable
from typing import TypeVar

from flask import Flask
from flask_caching import Cache

from forewarn.dashboard.page import workspace

Value = TypeVar("Value")


class Shelf:
    """In this process's memory only, so it never unpickles what another has written."""

    def __init__(self, entries: int) -> None:
        config = {"CACHE_TYPE": "SimpleCache", "CACHE_THRESHOLD": entries}
        self._cache = Cache(config=config | {"CACHE_DEFAULT_TIMEOUT": 3600})

    def attach(self, server: Flask) -> None:
        self._cache.init_app(server)

    def get(self, key: tuple[object, ...], make: Callable[[], Value]) -> Value:
        """The key's parts must be small and tell everything by their `repr`: never an array."""
        actor = workspace().actor  # a gatekeeper's figure may hold what others must not see
        key = actor.role, actor.disclosed, key
        kept: tuple[Value] | None = self._cache.get(repr(key))
        if kept is None:
            kept = (make(),)
            self._cache.set(repr(key), kept)
        return kept[0]


FIGURES = Shelf(entries=60)  # a flight's charts weigh about 1 MB
SCORES = Shelf(entries=8)
