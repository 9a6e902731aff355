"""Finds which variables are at fault, since a faulty one misleads the others' reconstruction."""

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.precursors.masked.fitted import Fitted
from forewarn.engine.precursors.masked.reconstruction import MISSING

_MAX_CULPRITS = 5
_SUSPECTS_A_ROUND = 8
_AGREEMENT = 0.5  # bands: a smaller error speaks against no suspect


def isolate(
    model: Fitted,
    features: Singles,
    missing: Bools,
    targets: Floats,
    doubt: Floats,
    lingering: Bools,
    centre: Floats,
    band: Floats,
) -> None:
    """Corrects `centre` and `band`, in the rows with a violation, by hiding the culprits.

    Each round hides the suspect without which the rest agree best. The suspects are the variables
    in violation, and the `lingering` ones that lately were.
    """
    layout = model.layout
    input_of_head = layout.input_of_head
    culprits = np.zeros_like(missing)
    for _ in range(_MAX_CULPRITS):
        excess = np.abs(layout.judged(targets - centre)) / band
        violation = np.where((excess > 1) & ~culprits[:, input_of_head], excess, 0)
        rows = np.flatnonzero(violation.any(axis=1))
        if not rows.size:
            return
        worst = np.argsort(-violation[rows], axis=1)[:, :_SUSPECTS_A_ROUND]
        at, rank = np.nonzero(np.take_along_axis(violation[rows], worst, axis=1))
        suspects = lingering & ~culprits[rows]
        suspects[at, input_of_head[worst[at, rank]]] = True

        # One trial for each suspect of each row.
        at, suspect = np.nonzero(suspects)
        row = rows[at]
        hidden = culprits[row]
        hidden[np.arange(len(row)), suspect] = True
        masked = np.where(hidden.astype(np.float32) @ layout.shows > 0, MISSING, features[row])
        centres, spreads = model.reconstruct(masked)
        absent = hidden | missing[row]
        bands = model.band(spreads, doubt, absent)
        # Allowing for the hidden suspect here would let any suspect explain anything.
        strict = np.where(np.isnan(bands), np.nan, model.band(spreads, doubt, missing[row]))
        errors = np.abs(layout.judged(targets[row] - centres))
        # Doing without an input may clear a head, but is no ground to accuse it.
        disagreement = np.fmax(np.minimum(errors / strict, excess[row]) ** 2 - _AGREEMENT**2, 0)
        left = disagreement.sum(axis=1, where=~hidden[:, input_of_head])
        own = disagreement.sum(axis=1, where=input_of_head == suspect[:, None])
        order = np.lexsort((-own, left, row))
        best = order[np.unique(row[order], return_index=True)[1]]

        stands = culprits[rows][:, input_of_head] | (errors[best] / bands[best] > excess[rows])
        centre[rows] = np.where(stands, centre[rows], centres[best])
        band[rows] = np.where(stands, band[rows], bands[best])
        culprits[rows] = hidden[best]
