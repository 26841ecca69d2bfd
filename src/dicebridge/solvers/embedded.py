"""Chooses between dicebridge's own solvers."""

from dataclasses import replace

from dicebridge.net import Net
from dicebridge.solvers.engine.flatten import flatten
from dicebridge.solvers.interface import Query, Solution, SolverSettings
from dicebridge.solvers.pace import Pace
from dicebridge.solvers.simulation.durations import estimate_percentiles
from dicebridge.solvers.simulation.means import MeanEstimation


def solve(net: Net, query: Query, settings: SolverSettings) -> Solution:
    flat, pace = flatten(net), Pace(settings)
    solution = MeanEstimation(flat, query, settings, pace).finish()
    if not (query.percentiles and query.job_end):
        return solution
    percentiles, notes = estimate_percentiles(flat, query.job_end, query.percentiles, settings, pace)
    return replace(
        solution, percentiles=percentiles, confidence=settings.confidence, notes=[*solution.notes, *notes]
    )
