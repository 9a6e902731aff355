"""The topics of an ALFA sequence, which `scan` has bundled as one zip."""

import io
import zipfile
from collections.abc import Collection, Sequence

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Recording
from forewarn.engine.readers import limits
from forewarn.engine.readers.mapping import Profile
from forewarn.engine.readers.sources import ZIP, ZIP_ERRORS, holds_workbook, unpacked_size


def recognises(data: bytes) -> bool:
    return data.startswith(ZIP) and not holds_workbook(data)


def read(
    name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    from forewarn.engine.readers.alfa import read_sequence

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_size(unpacked_size(archive))
            return read_sequence(name, archive, variables)
    except (*ZIP_ERRORS, OSError) as error:
        raise ForewarnError(f"it is damaged or cut off ({error})") from error
