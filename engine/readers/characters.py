"""What no binary reader claims: delimited text or JSON."""

import re

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import arinc
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.header import NoTableError
from forewarn.engine.readers.structured import read_json
from forewarn.engine.readers.text import read_text, to_lines

_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{\]])')
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


def read_characters(data: bytes) -> Table:
    try:
        lines = to_lines(data)
        if len(_CONTROL.findall(lines, 0, 4096)) > 20:
            raise NoTableError("it is binary, in no format that Forewarn reads")
        return read_json(lines) if _JSON.match(lines) else read_text(lines)
    except NoTableError as error:
        if arinc.recognises(data):
            raise ForewarnError(
                "it is a raw ARINC 717 recording, which cannot be decoded without the aircraft's "
                "frame layout. Import the decoded export (CSV, Excel or Parquet) from your "
                "read-out software"
            ) from error
        raise
