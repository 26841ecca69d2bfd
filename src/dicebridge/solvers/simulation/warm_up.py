"""Runs a net until it has forgotten its initial marking, or shows that it never will."""

import numpy as np

from dicebridge.net import Net, Place, Timed
from dicebridge.solvers import faults
from dicebridge.solvers.engine.flatten import FlatNet
from dicebridge.solvers.simulation.statistics import serial_correlations
from dicebridge.solvers.simulation.stream import Stream

_BATCHES = 64
_SHORTEST_BATCH = 128
_MOST_CORRELATION = 0.25  # Two standard deviations of the correlation of 64 independent batches.
_FIRINGS_BEFORE_BLAME = 2**23


def warm_up(stream: Stream, flat: FlatNet) -> int:
    """Double the batches until they show neither trend nor correlation. Returns their length in firings."""
    batch_firings = max(_SHORTEST_BATCH, len(flat.numbers)) if flat.net.transitions else 1
    history = [stream.tokens]
    while True:
        stream.totals[:] = 0
        correlations = serial_correlations(stream.observe(_BATCHES, batch_firings))
        if stream.totals[-1] > 0 and correlations.max() < _MOST_CORRELATION:
            return batch_firings
        history.append(stream.tokens)
        if stream.firings > _FIRINGS_BEFORE_BLAME:
            _refuse_growth(flat, np.array(history[-4:]))
        batch_firings *= 2


def _refuse_growth(flat: FlatNet, markings: np.ndarray) -> None:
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
