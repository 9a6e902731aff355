"""Smaller answers, where they are large and hold no secret that their length could betray."""

from functools import lru_cache

from flask import Response, request
from isal import igzip

_SMALLEST_BYTES = 2048
_LIBRARIES = "/_dash-component-suites/"


def compress(response: Response) -> Response:
    """For `after_request`: the libraries' scripts, and the Flight page's charts and samples."""
    library = request.path.startswith(_LIBRARIES)
    charted = request.blueprint == "flight" and response.is_json
    if not (library or charted) or response.status_code != 200 or response.is_streamed:
        return response
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"] and len(data := response.get_data()) > _SMALLEST_BYTES:
        response.set_data(_kept(data) if library else igzip.compress(data, 1))
        response.content_encoding = "gzip"
    return response


@lru_cache(maxsize=32)
def _kept(script: bytes) -> bytes:
    return igzip.compress(script)
