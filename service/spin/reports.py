"""A spin model's validation in figures, the same on the page and in the commands."""

import numpy as np

from forewarn.engine.spin.card import PaperReport, SpinCard, Validation

NO_FORECAST = (
    "The paper’s network is no forecast. It is given the whole history of a spin, and returns the "
    "altitude over that same history."
)
NOT_VALIDATED = "Not validated: it could forecast none of the spins that were kept back."
_EARLY_S = 6


def validation_table(card: SpinCard) -> tuple[list[str], list[list[str]]]:
    """Each cell gives an early time and the last. Every model is measured on the same spins."""
    baselines = list(dict.fromkeys(name for one in card.validations for name in one.baselines))
    headings = ["Unseen spins", "Count", "At, s", "This model", *baselines, "95% interval covers"]
    return headings, [_row(one, baselines) for one in card.validations]


def shortfalls(card: SpinCard) -> list[str]:
    """Where the table's reader should not miss that a simpler method did better."""
    return [
        f"{one.name}: at {one.time_s[-1]:g} s this model does worse than {' and '.join(better)}."
        for one in card.validations
        if (better := [name for name, ft in one.baselines.items() if ft[-1] < one.rmse_ft[-1]])
    ]


def paper_facts(report: PaperReport) -> dict[str, str]:
    folds = np.array(report.fold_rmse_ft)
    return {
        "Spins to train and validate on": f"{report.spins:,}",
        "RMSE, 80/20 split": f"{report.validation_rmse_ft:,.1f} ft",
        f"RMSE, {len(folds)} folds": f"{folds.mean():,.1f} ± {folds.std():,.1f} ft",
        f"RMSE, {report.test_spins:,} further spins": f"{report.rmse_ft:,.1f} ft",
        "RMSE of simply integrating the sink rate": f"{report.integral_rmse_ft:,.1f} ft",
        "R² over the first 6 s": f"{report.r_squared:.4f}",
        "R² of the mean curve, which has no skill": f"{report.mean_curve_r_squared:.4f}",
    }


def _row(one: Validation, baselines: list[str]) -> list[str]:
    at = sorted({int(np.abs(np.array(one.time_s) - _EARLY_S).argmin()), len(one.time_s) - 1})

    def both(series: tuple[float, ...] | None, style: str = ",.1f") -> str:
        return " / ".join(format(series[index], style) for index in at) if series else "–"

    return [
        one.name,
        f"{one.spins:,}" + (f" ({one.refused:,} refused)" if one.refused else ""),
        both(one.time_s, "g"),
        both(one.rmse_ft),
        *(both(one.baselines.get(name)) for name in baselines),
        f"{min(one.coverage):.0%} to {max(one.coverage):.0%}",
    ]
