"""Recordings that several folders' tests share, each read or simulated once in a process."""

from functools import cache

from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.readers import read_source
from forewarn.engine.readers.sources import Source, scan


@cache
def sources_under(path):
    return {source.name: source for source in scan(path) if not source.skipped}


def recording_of(source):
    return _read(source.name, source.data)


@cache
def _read(name, data):
    return read_source(Source(name, name, data))


@cache
def small_fleet():
    return simulate_fleet(size=4)
