"""Smaller answers, where they are large and hold no token that their length could betray."""

import gzip
from functools import lru_cache

from flask import Response, request
from isal import igzip

_SMALLEST_BYTES = 1024
_FIXED = ("/_dash-component-suites/", "/_dash-dependencies", "/assets/")


def compress(response: Response) -> Response:
    """For `after_request`: scripts and styles, and the Flight page's charts and samples."""
    fixed = request.path.startswith(_FIXED)
    charted = request.blueprint == "flight" and not response.is_streamed
    if not (fixed or charted) or response.status_code != 200:
        return response
    response.vary.add("Accept-Encoding")
    response.direct_passthrough = False
    if request.accept_encodings["gzip"] and len(data := response.get_data()) > _SMALLEST_BYTES:
        response.set_data(_kept(data) if fixed else igzip.compress(data, 1))
        response.content_encoding = "gzip"
    return response


@lru_cache(maxsize=128)
def _kept(script: bytes) -> bytes:
    """Done once, so it can be done well."""
    return gzip.compress(script, 6)
