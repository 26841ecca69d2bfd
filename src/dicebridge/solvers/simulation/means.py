"""Simulates until the interval of every target is narrow enough."""

from math import ceil, isnan

import numpy as np

from dicebridge.net import Node, Ratio
from dicebridge.solvers import faults, ratios
from dicebridge.solvers.engine.flatten import FlatNet
from dicebridge.solvers.interface import Estimate, Query, Solution, SolverName, SolverSettings
from dicebridge.solvers.pace import OutOfTime, Pace
from dicebridge.solvers.simulation.sampling import Sampling, start_sampling
from dicebridge.solvers.simulation.statistics import RESOLUTION

_LEAST_GROWTH, _MOST_GROWTH = 1.1, 8.0


class MeanEstimation:
    """Starts with a pilot run, which tells roughly how much work `finish` has left."""

    def __init__(self, flat: FlatNet, query: Query, settings: SolverSettings, pace: Pace) -> None:
        self._flat, self._query, self._settings, self._pace = flat, query, settings, pace
        self._accuracy = max(settings.accuracy / 100, RESOLUTION)
        self._sampling: Sampling = start_sampling(flat, query, settings, pace)
        self._assess()

    @property
    def remaining_firings(self) -> float:
        return self._sampling.firings * max(self._shortfall - 1, 0)

    def finish(self) -> Solution:
        try:
            while self._shortfall > 1:
                self._sampling = self._sampling.grown(min(max(self._shortfall, _LEAST_GROWTH), _MOST_GROWTH))
                self._assess()
        except OutOfTime:
            worst = self._query.targets[int(self._errors.argmax())]
            state = f"a measure is known only to ±{100 * self._errors.max():.2g} %"
            raise faults.out_of_time(self._settings.timeout, state, _nodes(worst)) from None
        return self._solution()

    def _assess(self) -> None:
        self._means = self._flat.means(self._sampling.totals)
        self._values = ratios.evaluate(self._query.targets, self._means)
        matters = [
            bool(self._values[target]) and not isnan(self._values[target]) for target in self._query.targets
        ]
        self._errors = np.maximum(self._sampling.relative_errors(), RESOLUTION) * matters
        worst = float(self._errors.max(initial=0))
        self._shortfall = (worst / self._accuracy) ** 2  # How many times the run so far is needed.
        self._pace.status = (
            f"Simulating: {self._sampling.effort}, ±{100 * worst:.2g} %, "
            f"about {ceil(100 / max(self._shortfall, 1))} % done"
        )

    def _solution(self) -> Solution:
        targets = {}
        for target, error in zip(self._query.targets, self._errors.tolist(), strict=True):
            value = self._values[target]
            targets[target] = Estimate(value, (value - error * abs(value), value + error * abs(value)))
        return Solution(
            SolverName.SIMULATE,
            targets,
            ratios.evaluate(self._query.details, self._means),
            confidence=self._settings.confidence,
            effort=self._sampling.effort,
        )


def _nodes(ratio: Ratio) -> list[Node]:
    return list({**ratio.numerator.weights, **ratio.denominator.weights})
