"""What the rules need to know about a type of aircraft."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

TRANSPORT_SPANS_FT = (50, 300)


def _figure(title: str, unit: str, least: float, most: float, default: float | None = None) -> Any:
    return Field(default, title=title, ge=least, le=most, json_schema_extra={"unit": unit})


class Reference(BaseModel):
    """None is unknown: a rule that needs the figure is not assessed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    vref: float | None = _figure("Landing reference speed", "kt", 10, 250)
    v2: float | None = _figure("Take-off safety speed", "kt", 10, 250)
    stall_speed: float | None = _figure("Stall speed with landing flap", "kt", 5, 200)
    min_approach_speed: float | None = _figure("Lowest approach speed", "kt", 10, 250)
    min_climb_speed: float | None = _figure("Lowest climb speed", "kt", 10, 250)
    max_speed: float | None = _figure("Maximum speed", "kt", 20, 700)
    max_mach: float | None = _figure("Maximum Mach number", "", 0.2, 2.5)
    max_flap_speed: float | None = _figure("Maximum speed with flap", "kt", 20, 400)
    max_gear_speed: float | None = _figure("Maximum speed with gear down", "kt", 20, 400)
    ceiling: float | None = _figure("Highest altitude allowed", "ft", 100, 70_000)
    tail_strike_pitch: float | None = _figure("Tail-strike attitude", "deg", 3, 30)
    stall_aoa: float = _figure("Stall angle of attack of the fuselage", "deg", 5, 40, 15)
    stall_vane: float = _figure("Stall angle of attack as recorded", "deg", 3, 60, 20)
    approach_idle_n1: float | None = _figure("Approach idle N1", "%", 10, 70)
    lowest_idle_n2: float = _figure("Lowest N2 of a running engine", "%", 10, 80, 45)
    min_oil_pressure: float | None = _figure("Lowest oil pressure", "psi", 1, 200)
    max_cht: float | None = _figure("Highest cylinder head temperature", "°C", 50, 400)
    min_fuel: float | None = _figure("Fuel reserve", "lb", 1, 100_000)
    wingspan: float | None = _figure("Wingspan, for spin prediction", "ft", *TRANSPORT_SPANS_FT)
    safe_height: float = _figure("Safe height for practice", "ft", 1000, 10_000, 1500)
    trainer: bool = Field(False, title="Flown for training")
    moving_levers: bool = Field(False, title="Power levers always move with the thrust")

    def figure(self, name: str) -> float:
        value = getattr(self, name)
        return float("nan") if value is None else float(value)


def title(name: str) -> str:
    return str(Reference.model_fields[name].title)


UNITS: dict[str, str] = {
    name: str(field.json_schema_extra["unit"])
    for name, field in Reference.model_fields.items()
    if isinstance(field.json_schema_extra, dict)
}
