"""Shares observations out among streams, and streams among threads."""

import os
from concurrent.futures import ThreadPoolExecutor

from dicebridge.solvers.engine.jit import Floats
from dicebridge.solvers.simulation.stream import Experiment, Stream

_FIRINGS_WORTH_A_THREAD = 200_000
_MOST_STREAMS = 16


class Team:
    """The work alone decides how it is shared out, so the number of threads never changes a result."""

    def __init__(self, experiment: Experiment, threads: int | None) -> None:
        self._experiment = experiment
        self._threads = threads or os.cpu_count() or 1
        self.streams = [Stream(experiment, 0)]

    @property
    def firings(self) -> int:
        return sum(stream.firings for stream in self.streams)

    @property
    def regenerates(self) -> bool:
        return all(stream.regenerates for stream in self.streams)

    def recruit(self, size: int) -> None:
        self.streams += [Stream(self._experiment, number) for number in range(len(self.streams), size)]

    def observe_jobs(self, observations: int, least_firings: int, firings_each: float) -> list[Floats]:
        """Independent observations, from as many streams as are worth starting."""
        worthwhile = int(observations * firings_each / _FIRINGS_WORTH_A_THREAD)
        size = max(1, min(worthwhile, observations, _MOST_STREAMS)) if self.regenerates else 1
        size = 1 << (size.bit_length() - 1)  # A power of two keeps the usual numbers of cores evenly busy.
        self.recruit(size)
        return self.observe([len(range(number, observations, size)) for number in range(size)], least_firings)

    def observe(self, shares: list[int], least_firings: int) -> list[Floats]:
        """So many observations from each of the first streams."""

        def work(stream: Stream, share: int) -> Floats:
            return stream.observe(share, least_firings)

        is_brief = self.firings + sum(shares) * least_firings < _FIRINGS_WORTH_A_THREAD
        if min(self._threads, len(shares)) == 1 or is_brief:
            return list(map(work, self.streams, shares))
        with ThreadPoolExecutor(self._threads) as threads:
            try:
                return list(threads.map(work, self.streams, shares))
            except BaseException:
                self._experiment.pace.cancel()
                raise
