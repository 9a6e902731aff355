"""What a person can decide about a finding."""

from typing import Literal

Verdict = Literal["confirmed", "false_alarm"]
