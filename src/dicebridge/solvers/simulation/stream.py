"""One run of a net, with random numbers of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from dicebridge.errors import Problem
from dicebridge.net import Reward, Transition
from dicebridge.solvers import faults
from dicebridge.solvers.engine.clocks import CLOCK
from dicebridge.solvers.engine.events import NO_TRANSITION, RUN, TERM, Holding, Outcome, Simulation, simulate
from dicebridge.solvers.engine.flatten import FlatNet
from dicebridge.solvers.engine.jit import Floats, Table, enlarged
from dicebridge.solvers.interface import NetError
from dicebridge.solvers.pace import Pace

_SLICE = 2**19  # Firings between two looks at the time.
_MOST_CLOCKS = 2**25
_MOST_TOKENS = 2**61


@dataclass(frozen=True)
class Experiment:
    """What the streams of one estimate have in common."""

    flat: FlatNet
    rewards: Sequence[Reward]
    job_end: Transition | None
    holding: Holding
    seed: int
    pace: Pace

    @cached_property
    def terms(self) -> Table:
        numbers = self.flat.numbers
        terms = [(row, len(numbers), reward.time) for row, reward in enumerate(self.rewards) if reward.time]
        for row, reward in enumerate(self.rewards):
            terms += [(row, numbers[node], weight) for node, weight in reward.weights.items()]
        return np.array(terms, TERM)


class Stream:
    """Its results depend only on the experiment, its number and the observations asked of it so far."""

    def __init__(self, experiment: Experiment, number: int) -> None:
        self._experiment = experiment
        self._flat = flat = experiment.flat
        self._net = flat.tables.copy()
        quantities = len(flat.numbers) + 1
        self._simulation = Simulation(
            np.zeros(1, RUN),
            np.zeros(256, CLOCK),
            experiment.terms,
            np.zeros(quantities),
            np.zeros(quantities),
        )
        key = f"{experiment.seed} {experiment.holding.name} {number}"
        self._first_random = int.from_bytes(blake2b(key.encode(), digest_size=8).digest())
        self._run = run = self._simulation.run[0]
        run["job_end"] = flat.row_of(experiment.job_end) if experiment.job_end else NO_TRANSITION
        run["holding"], run["random"], run["regenerates"] = experiment.holding, self._first_random, True

    @property
    def firings(self) -> int:
        return int(self._run["firings"])

    @property
    def regenerates(self) -> bool:
        """Whether each observation has ended as the run began, which makes them independent."""
        return bool(self._run["regenerates"])

    @property
    def is_repetitive(self) -> bool:
        """Whether chance has played no part, so that every further job would be the same."""
        return self.regenerates and int(self._run["random"]) == self._first_random

    @property
    def tokens(self) -> NDArray[np.int64]:
        return np.array(self._net.places["tokens"])

    @property
    def totals(self) -> Floats:
        """The token time of each place, the firings of each transition, and the time."""
        totals: Floats = self._simulation.totals
        return totals

    def firing_times(self, transition: Transition) -> tuple[float, float] | None:
        """The first and last firing in the latest observation."""
        if not self._simulation.quantities[self._flat.numbers[transition]]:
            return None
        record = self._net.transitions[self._flat.row_of(transition)]
        return float(record["first_fired"]), float(record["last_fired"])

    def observe(self, observations: int, least_firings: int) -> Floats:
        """What each reward earns in each of the next observations, which end as soon as they may."""
        rewards = np.zeros((observations, len(self._experiment.rewards)))
        self._run["observations"], self._run["least_firings"] = 0, least_firings
        while self._run["observations"] < observations:
            outcome = self._advance(rewards, _SLICE)
            if outcome == Outcome.DEAD:
                raise faults.deadlock(self._flat.net, self.tokens.tolist())
            if outcome == Outcome.NEEDS_CLOCKS:
                self._add_clocks()
            if self.firings >= _SLICE:
                self._check_health()
            self._experiment.pace.check()
        return rewards

    def _advance(self, rewards: Floats, firings: int) -> int:
        announce = self._experiment.pace.announce_compilation
        return simulate(announce, self._net, self._simulation, rewards, firings)

    def _add_clocks(self) -> None:
        wanted, clocks = int(self._run["clocks_wanted"]), self._simulation.clocks
        if wanted > _MOST_CLOCKS:
            transition = self._flat.net.transitions[self._net.stale[self._net.counts[0]["stale"] - 1]]
            message = f"'{transition.name}' brings the delays that run at once to more than {_MOST_CLOCKS:,}"
            raise NetError(Problem(message, "Limit its servers, or make its time exponential."), [transition])
        self._simulation = self._simulation._replace(clocks=enlarged(clocks, 2 * wanted))

    def _check_health(self) -> None:
        # An instant can rightly hold a few firings for each token, as when a step's tasks take no time.
        instant_firings = self.firings - int(self._run["last_timed_firing"])
        if instant_firings > 4 * _SLICE and instant_firings > 4 * self._flat.plausible_tokens:
            raise faults.timeless_loop(self._busy_transitions())
        tokens = self.tokens
        if tokens.max(initial=0) > _MOST_TOKENS or tokens.min(initial=0) < 0:
            raise faults.unbounded(self._flat.net.places[np.abs(tokens).argmax()])

    def _busy_transitions(self) -> list[Transition]:
        """Those that fire in one more slice. This spoils the stream."""
        self._net.transitions["firings"] = 0
        self._run["least_firings"] = 2 * _SLICE + self.firings
        self._advance(np.zeros((1, len(self._experiment.rewards))), _SLICE)
        return [self._flat.net.transitions[row] for row in np.flatnonzero(self._net.transitions["firings"])]
