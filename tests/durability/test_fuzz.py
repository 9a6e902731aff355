import re
import subprocess
import sys
from pathlib import Path

# By the long run.
_FOUND = ("register-cenipa:6749", "garmin:3027", "dashlink:2641", "json-columns:6683")
_FOUND += ("dashlink-parquet:1477", "dashlink-parquet:4015", "dashlink-parquet:9118")


def test_a_mutated_file_gives_a_result_or_a_clear_error():
    command = [sys.executable, "-m", "tests.durability.fuzz", "0", "432", *_FOUND]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:].rpartition("\rcase ")[2]
    read, refused, wrong = map(int, re.findall(r"\d+", done.stdout))
    assert (read > 100, refused > 100, wrong) == (True, True, 0)
