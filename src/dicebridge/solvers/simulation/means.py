"""Simulates until the interval of every target is narrow enough."""

from math import sqrt

import numpy as np

from dicebridge.solvers import faults, ratios
from dicebridge.solvers.engine.flatten import FlatNet
from dicebridge.solvers.interface import Estimate, Query, Solution, SolverName, SolverSettings
from dicebridge.solvers.pace import OutOfTime, Pace
from dicebridge.solvers.simulation.estimator import Estimator
from dicebridge.solvers.simulation.sampling import Batches, Jobs, Sampling
from dicebridge.solvers.simulation.statistics import RESOLUTION, half_widths, student_quantile
from dicebridge.solvers.simulation.stream import Experiment

_MARGIN = 1.25  # Creeping up on the accuracy would stop at the first lucky dip in the variance.
_MOST_GROWTH = 4.0


class MeanEstimation:
    """Starts with a pilot run, which tells roughly how much work `finish` has left."""

    def __init__(self, flat: FlatNet, query: Query, settings: SolverSettings, pace: Pace) -> None:
        self._query, self._settings = query, settings
        self._experiment = Experiment(flat, query.job_end, settings.seed, pace)
        self._estimator = Estimator(flat, query.targets)
        try:
            self._sampling: Sampling = (
                Jobs(self._experiment, settings.threads) if query.job_end else self._batches()
            )
            self._assess()
        except OutOfTime:
            if query.job_end:
                raise faults.out_of_time(
                    settings.timeout, "too few jobs have ended", [query.job_end]
                ) from None
            raise faults.out_of_time(
                settings.timeout, "the net has not settled into a steady state"
            ) from None

    @property
    def remaining_firings(self) -> float:
        return self._sampling.team.firings * max(self._shortfall - 1, 0)

    def finish(self) -> Solution:
        try:
            while self._shortfall > 1:
                self._sampling.grow(min(_MARGIN * self._shortfall, _MOST_GROWTH))
                self._assess()
        except OutOfTime:
            worst = self._query.targets[int(self._errors.argmax())]
            state = f"a measure is known only to ±{100 * self._errors.max():.2g} %"
            nodes = list({**worst.numerator.weights, **worst.denominator.weights})
            raise faults.out_of_time(self._settings.timeout, state, nodes) from None
        return self._solution()

    def _batches(self) -> Batches:
        return Batches(self._experiment, self._settings.threads, self._query.targets)

    def _assess(self) -> None:
        if not self._sampling.is_sound:
            self._sampling = self._batches()
        fit = self._estimator.fit(self._sampling.observations)
        self._means = self._experiment.flat.means(fit.totals)
        self._values = ratios.evaluate(self._query.targets, self._means)

        confidence, accuracy = self._settings.confidence, self._settings.accuracy
        seen = half_widths(fit.residuals, confidence, fit.freedom)
        unseen = student_quantile(confidence, fit.freedom) * self._sampling.unseen_error
        # No run improves on a value of 0 or nan.
        values = map(self._values.__getitem__, self._query.targets)
        self._errors = np.maximum(np.hypot(seen, unseen), RESOLUTION) * [abs(value) > 0 for value in values]

        worst = float(self._errors.max(initial=0))
        self._shortfall = _growth_needed(worst**2, unseen**2, max(accuracy / 100, RESOLUTION) ** 2)
        progress = f"±{100 * worst:.2g} % after {self._sampling.effort}, towards ±{accuracy:g} %"
        self._experiment.pace.status = f"Simulating: {progress}"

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


def _growth_needed(variance: float, unseen: float, wanted: float) -> float:
    """A variance falls in proportion to the run, but its unseen part as the square."""
    if variance <= wanted:
        return 1.0
    seen = variance - unseen
    return (seen + sqrt(seen**2 + 4 * unseen * wanted)) / (2 * wanted)
