"""Runs a net until it has forgotten its initial marking, or shows that it never will."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dicebridge.net import TIME, Net, Place, Ratio, Timed, token_time
from dicebridge.solvers import faults
from dicebridge.solvers.engine.flatten import FlatNet
from dicebridge.solvers.simulation.estimator import RatioTable
from dicebridge.solvers.simulation.statistics import serial_correlations
from dicebridge.solvers.simulation.stream import Experiment, Stream

_BATCHES = 64
_SHORTEST_BATCH = 128
_MOST_CORRELATION = 0.25  # Two standard deviations of the correlation of 64 independent batches.
_FIRINGS_BEFORE_BLAME = 2**23


def warm_up(stream: Stream, experiment: Experiment, targets: Sequence[Ratio]) -> tuple[int, int]:
    """Double the batches until they show neither trend nor correlation.

    Returns their length, and that of the whole warm-up.
    """
    flat = experiment.flat
    # Whatever the targets are, the tokens have to settle too.
    witnesses = RatioTable(flat, [*targets, token_time(*flat.net.places) / TIME])
    length, elapsed = 1 if experiment.job_end else max(_SHORTEST_BATCH, len(flat.numbers)), 0
    markings = [stream.tokens]
    while True:
        batches = stream.observe(_BATCHES, length)
        elapsed += _BATCHES * length
        correlations = serial_correlations(witnesses.residuals(batches, np.ones(_BATCHES)))
        if batches[:, -1].all() and correlations.max() < _MOST_CORRELATION:
            return length, elapsed
        markings.append(stream.tokens)
        if stream.firings > _FIRINGS_BEFORE_BLAME:
            _refuse_growth(flat, np.array(markings[-4:]))
        length *= 2


def _refuse_growth(flat: FlatNet, markings: NDArray[np.int64]) -> None:
    """Blame a place that has kept growing, to far more tokens than the net's own numbers explain."""
    growing = (np.diff(markings, axis=0) > 0).all(axis=0)
    suspects = np.flatnonzero(growing & (markings[-1] > flat.plausible_tokens))
    for row in sorted(suspects, key=lambda row: -markings[-1, row]):
        if not _drains_freely(flat.net, flat.net.places[row]):
            raise faults.unbounded(flat.net.places[row])


def _drains_freely(net: Net, place: Place) -> bool:
    """Whether each token there has a server of its own, so that no number of them makes a queue."""
    return any(
        isinstance(transition.timing, Timed)
        and transition.timing.servers is None
        and list(transition.inputs) == [place]
        and transition.inputs[place] > transition.outputs.get(place, 0)
        and not transition.inhibitors
        for transition in net.transitions
    )
