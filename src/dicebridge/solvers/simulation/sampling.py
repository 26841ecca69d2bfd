"""The two ways to get independent observations: whole jobs, or long batches after a warm-up."""

from abc import ABC, abstractmethod
from math import ceil

import numpy as np

from dicebridge.net import TIME, Reward, Timed, token_time
from dicebridge.solvers import faults
from dicebridge.solvers.engine.events import Holding
from dicebridge.solvers.engine.flatten import FlatNet
from dicebridge.solvers.engine.jit import Floats
from dicebridge.solvers.engine.tables import Kind
from dicebridge.solvers.interface import Query, SolverSettings
from dicebridge.solvers.pace import OutOfTime, Pace
from dicebridge.solvers.simulation import statistics
from dicebridge.solvers.simulation.stream import Experiment
from dicebridge.solvers.simulation.team import Team
from dicebridge.solvers.simulation.warm_up import warm_up

_PILOT_OBSERVATIONS = 8
_PILOT_FIRINGS = 16_384
_LEAST_FIRINGS = 256  # Of an observation.
_MOST_OBSERVATIONS = 4096  # Of a round. Beyond that they get longer, which bounds the memory.
_BATCHES_PER_STREAM = 32


class Sampling(ABC):
    """The observations of a query's targets so far."""

    def __init__(self, flat: FlatNet, query: Query, settings: SolverSettings, pace: Pace) -> None:
        self._flat, self._query, self._settings, self._pace = flat, query, settings, pace

    def _form_team(self, holding: Holding, *more_rewards: Reward) -> None:
        rewards = [reward for ratio in self._query.targets for reward in (ratio.numerator, ratio.denominator)]
        experiment = Experiment(
            self._flat,
            [*rewards, *more_rewards],
            self._query.job_end,
            holding,
            self._settings.seed,
            self._pace,
        )
        self._team = Team(experiment, self._settings.threads)

    @property
    def firings(self) -> int:
        return self._team.firings

    @property
    def totals(self) -> Floats:
        return sum((stream.totals for stream in self._team.streams[1:]), self._team.streams[0].totals)

    @property
    @abstractmethod
    def effort(self) -> str: ...

    @abstractmethod
    def grown(self, factor: float) -> "Sampling":
        """With so many times the observations. The method may change if it proves unsound for the net."""

    @abstractmethod
    def relative_errors(self) -> Floats:
        """The half-width of each target's interval, as a share of its value."""


def start_sampling(flat: FlatNet, query: Query, settings: SolverSettings, pace: Pace) -> Sampling:
    try:
        if query.job_end and (jobs := Jobs(flat, query, settings, pace)).are_independent:
            return jobs
        return Batches(flat, query, settings, pace)
    except OutOfTime:
        state = "too few jobs have ended" if query.job_end else "the net has not settled into a steady state"
        raise faults.out_of_time(settings.timeout, state, [query.job_end] if query.job_end else []) from None


class Jobs(Sampling):
    """Each job starts from the initial state, so there is no warm-up, and jobs are independent."""

    def __init__(self, flat: FlatNet, query: Query, settings: SolverSettings, pace: Pace) -> None:
        super().__init__(flat, query, settings, pace)
        self._form_team(Holding.EXPECTED)
        self._longest_surprise = _longest_surprise(flat)
        first = self._team.streams[0]
        self._observations = first.observe(1, _LEAST_FIRINGS)
        self._count = 1
        if first.regenerates and not first.is_repetitive:
            self._add(max(_PILOT_OBSERVATIONS, ceil(_PILOT_FIRINGS / first.firings)) - 1)

    @property
    def are_independent(self) -> bool:
        return self._team.regenerates and self.totals[-1] > 0

    @property
    def _jobs(self) -> int:
        assert self._query.job_end
        return int(self.totals[self._flat.numbers[self._query.job_end]])

    @property
    def effort(self) -> str:
        return f"{self._jobs:,} jobs" if self._jobs > 1 else "1 job"

    def grown(self, factor: float) -> Sampling:
        self._add(ceil(self._count * (factor - 1)))
        return self if self.are_independent else Batches(self._flat, self._query, self._settings, self._pace)

    def _add(self, count: int) -> None:
        firings_each = self.firings / self._count
        joined = ceil(count / _MOST_OBSERVATIONS)
        least_firings = _LEAST_FIRINGS if joined == 1 else int(joined * firings_each)
        added = self._team.observe_jobs(ceil(count / joined), least_firings, joined * firings_each)
        self._observations = np.concatenate([self._observations, *added])
        self._count += count

    def relative_errors(self) -> Floats:
        if self._team.streams[0].is_repetitive:
            return np.zeros(len(self._query.targets))
        # A few jobs may all miss the rare one in which a slow task ends last, and would then claim far too
        # much. So the variance counts one more job, which is late by the spread of the least certain delay.
        unseen = (self._longest_surprise / self.totals[-1]) ** 2
        quantile = statistics.student_quantile(self._settings.confidence, len(self._observations) - 1)
        return quantile * np.sqrt(statistics.relative_variances(self._observations) + unseen)


class Batches(Sampling):
    """Two long runs. Each is warmed up and then cut into batches, which grow as the run does."""

    def __init__(self, flat: FlatNet, query: Query, settings: SolverSettings, pace: Pace) -> None:
        super().__init__(flat, query, settings, pace)
        # Whatever the targets are, the tokens have to settle too.
        self._form_team(Holding.EXPECTED, token_time(*flat.net.places), TIME)
        pace.status = "Simulating the warm-up"
        first = self._team.streams[0]
        self._batch_firings = 2 * warm_up(first, flat)
        self._team.recruit(2)
        self._team.streams[1].observe(1, first.firings)
        for stream in self._team.streams:
            stream.totals[:] = 0
        self._runs = self._team.observe([_BATCHES_PER_STREAM] * 2, self._batch_firings)

    @property
    def effort(self) -> str:
        return f"{self.firings:,} firings"

    def grown(self, factor: float) -> Sampling:
        while len(self._runs[0]) >= 8 * _BATCHES_PER_STREAM:
            self._runs = [statistics.merge(run, len(run) // 2) for run in self._runs]
            self._batch_firings *= 2
        added = self._team.observe([ceil(len(self._runs[0]) * (factor - 1))] * 2, self._batch_firings)
        self._runs = [np.concatenate(parts) for parts in zip(self._runs, added, strict=True)]
        return self

    def relative_errors(self) -> Floats:
        batches = np.concatenate([statistics.merge(run[:, :-2], _BATCHES_PER_STREAM) for run in self._runs])
        quantile = statistics.student_quantile(self._settings.confidence, len(batches) - 1)
        return quantile * np.sqrt(statistics.relative_variances(batches))


def _longest_surprise(flat: FlatNet) -> float:
    """The largest standard deviation of a random delay."""
    kinds = flat.tables.transitions["kind"].tolist()
    variances = (
        transition.timing.delay.variance
        for transition, kind in zip(flat.net.transitions, kinds, strict=True)
        if isinstance(transition.timing, Timed) and kind != Kind.REPLAY
    )
    return float(max(variances, default=0.0) ** 0.5)
