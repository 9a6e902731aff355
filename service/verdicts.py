"""What a person can decide about a finding."""

from typing import Final, Literal

Verdict = Literal["confirmed", "false_alarm", "sensor_fault", "intentional", "follow_up"]

VERDICTS: Final[dict[Verdict, str]] = {
    "confirmed": "Confirmed",
    "false_alarm": "False alarm",
    "sensor_fault": "Sensor fault",
    "intentional": "Intentional manoeuvre",
    "follow_up": "Needs follow-up",
}
# These say that the flight was in no danger there. A finding with any other verdict still stands.
DISMISSED: Final[tuple[Verdict, ...]] = ("false_alarm", "sensor_fault", "intentional")
