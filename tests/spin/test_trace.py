import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.trace import parse_trace


@pytest.fixture(scope="module")
def text(data):
    return (data / "gtm" / "example_spin.csv").read_text()


def rows(text, change):
    header, *lines = text.split()
    return "\n".join([header, *change(lines)])


SPELLINGS = {
    "European": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "tabs, UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "capitals": lambda text: text.upper().encode("utf-8-sig"),
    "title and blanks": lambda text: ("Spin 4\n\n" + text.replace("\n", "\r\n\r\n")).encode(),
    "bracketed units": lambda text: text.replace("_ft", " (ft)").replace("_deg", " [deg]").encode(),
    "columns reversed": lambda text: "\n".join(
        ",".join(line.split(",")[::-1]) for line in text.split()
    ).encode(),
    "newest first, repeated": lambda text: rows(
        text, lambda lines: lines[::-1] + lines[:3]
    ).encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_spelling_gives_the_same_trace(text, spelling):
    clean, other = parse_trace("a", text.encode()), parse_trace("b", SPELLINGS[spelling](text))
    assert (clean.altitude_ft[0], clean.inputs.shape) == (7977.83, (401, 8))
    for part in ("time_s", "altitude_ft", "inputs"):
        np.testing.assert_allclose(getattr(other, part), getattr(clean, part))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: text.split()[0], "no rows"),
        (lambda text: text.replace("altitude_ft", "altitude_m"), "needs: altitude_ft"),
        (lambda text: rows(text, lambda lines: [*lines, lines[0] + "1"]), "different rows for 0 s"),
        (
            lambda text: rows(text, lambda lines: [x.rsplit(",", 1)[0] + ",left" for x in lines]),
            "r_dps holds no numbers",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_cause(text, change, cause):
    with pytest.raises(ForewarnError, match=rf"^bad\.csv: .*{cause}"):
        parse_trace("bad.csv", change(text).encode())
