"""The simulator's event loop. It cuts a run into *observations*, and writes what each earned."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dicebridge.solvers.engine.clocks import remove_clock, start_clock, youngest_clock
from dicebridge.solvers.engine.firing import (
    enabling_degree,
    find_contenders,
    fire,
    mark_stale,
    order_is_irrelevant,
    pop_stale,
    prepare,
)
from dicebridge.solvers.engine.jit import Kernel, Record, Table, inlined, record_type, signed
from dicebridge.solvers.engine.race import set_racing_degree, total_rate, winner
from dicebridge.solvers.engine.tables import Index, Kind, Tables
from dicebridge.solvers.engine.variates import below, draw_delay, exponential, uniform

NO_TRANSITION = -1
_REJECTIONS = 4


class Outcome(IntEnum):
    FINISHED = 0
    PAUSED = 1
    NEEDS_CLOCKS = 2
    DEAD = 3


class Holding(IntEnum):
    """How long a marking lasts while only exponential delays run. All three have the same mean."""

    SAMPLED = 0  # A true sample.
    EXPECTED = 1  # Its expectation.
    SHARED = 2  # The mean of the delay that ends it, divided by the number of running delays.


RUN = record_type(
    job_end=np.int64,  # Observations end with this transition, or else with any.
    holding=np.uint8,
    least_firings=np.int64,  # Of an observation.
    random=np.uint64,
    spare_normal=np.float64,
    now=np.float64,  # Since the observation began.
    firings=np.int64,
    observed_firings=np.int64,  # When the last observation ended.
    last_timed_firing=np.int64,
    observations=np.int64,
    regenerates=np.bool_,  # Every observation has ended in the state in which the run began.
    clocks=Index,
    clocks_started=Index,
    clocks_wanted=np.int64,
)
TERM = record_type(reward=Index, quantity=Index, weight=np.float64)


class Simulation(NamedTuple):
    """A quantity is the token time of a place, the firings of a transition or, last of all, the time."""

    run: Table  # One record.
    clocks: Table
    terms: Table  # Of the rewards.
    quantities: Table  # Of the last observation.
    totals: Table  # Of all observations.


@Kernel
def simulate(net: Tables, simulation: Simulation, rewards: Table, firings: int) -> int:
    """Fill `rewards`, a row for each observation, but pause after so many firings. Returns an `Outcome`."""
    run = simulation.run[0]
    prepare(net)
    for _ in range(firings):
        contenders = find_contenders(net)
        if contenders > 0:
            row = _choose_immediate(net, run, contenders)
        else:
            if not _update_delays(net, simulation.clocks, run):
                return Outcome.NEEDS_CLOCKS.value
            row = _await_timed(net, simulation.clocks, run)
            if row == NO_TRANSITION:
                return Outcome.DEAD.value
            run.last_timed_firing = run.firings
        fire(net, row, 1, run.now)
        _count_firing(net.transitions[row], run)
        if _ends_observation(run, row):
            _observe(net, simulation, rewards[run.observations])
            if run.observations == len(rewards):
                return Outcome.FINISHED.value
    return Outcome.PAUSED.value


@inlined
def _choose_immediate(net: Tables, run: Record, contenders: int) -> int:
    rank = net.ranks[net.contenders[0]]
    if order_is_irrelevant(net):
        return signed(net.ready[rank.first_member])
    if contenders > 1:
        total = 0.0
        for contender in range(contenders):
            candidate = net.ranks[net.contenders[contender]]
            weight = _ready_weight(net, candidate)
            total += weight
            if contender and uniform(run) * total < weight:
                rank = candidate
    return _choose_member(net, run, rank)


@inlined
def _ready_weight(net: Tables, rank: Record) -> float:
    if rank.even:
        return float(rank.ready * rank.heaviest)
    total = 0.0
    for slot in range(rank.first_member, rank.first_member + rank.ready):
        total += net.transitions[net.ready[slot]].weight
    return total


@inlined
def _choose_member(net: Tables, run: Record, rank: Record) -> int:
    """By rejection, whose cost does not grow with the rank; by a scan if the ready members are light."""
    for _ in range(_REJECTIONS):
        row = signed(net.ready[rank.first_member + below(run, signed(rank.ready))])
        if rank.even or rank.ready == 1 or uniform(run) * rank.heaviest < net.transitions[row].weight:
            return row
    point = uniform(run) * _ready_weight(net, rank)
    for slot in range(rank.first_member, rank.first_member + rank.ready):
        row = signed(net.ready[slot])
        point -= net.transitions[row].weight
        if point < 0:
            break
    return row


@inlined
def _update_delays(net: Tables, clocks: Table, run: Record) -> bool:
    """Start and discard delays to match the marking. False if there is no room for their clocks."""
    while net.counts[0].stale:
        row = pop_stale(net)
        transition = net.transitions[row]
        degree = enabling_degree(net, transition)
        if transition.kind == Kind.EXPONENTIAL:
            set_racing_degree(net, row, degree)
            continue
        run.clocks_wanted = run.clocks + degree - transition.degree
        if run.clocks_wanted >= len(clocks):
            mark_stale(net, row)
            return False
        for _ in range(transition.degree - transition.unbroken):
            remove_clock(clocks, run, youngest_clock(clocks, run, row))
        for _ in range(degree - transition.unbroken):
            start_clock(clocks, run, row, run.now + draw_delay(net, run, transition))
        transition.degree = transition.unbroken = degree
    return True


@inlined
def _await_timed(net: Tables, clocks: Table, run: Record) -> int:
    """Let time pass until a delay ends, and return its transition."""
    counts = net.counts[0]
    if counts.runners:
        sampled = run.clocks > 0 or run.holding == Holding.SAMPLED
        wait = (exponential(run) if sampled else 1.0) / total_rate(net)
        if run.clocks == 0 or run.now + wait < clocks[1].due:
            row = winner(net, uniform(run)) if counts.runners > 1 else signed(net.race[1].transition)
            if not sampled and run.holding == Holding.SHARED:
                wait = 1 / (net.transitions[row].weight * counts.racing_delays)
            run.now += wait
            return row
    if run.clocks == 0:
        return NO_TRANSITION
    run.now, row = clocks[1].due, signed(clocks[1].transition)
    remove_clock(clocks, run, 1)
    transition = net.transitions[row]
    transition.degree = transition.unbroken = transition.degree - 1
    mark_stale(net, row)
    return row


@inlined
def _count_firing(transition: Record, run: Record) -> None:
    run.firings += 1
    if transition.firings == 0:
        transition.first_fired = run.now
    transition.last_fired = run.now
    transition.firings += 1


@inlined
def _ends_observation(run: Record, row: int) -> bool:
    may_end = run.job_end == row or run.job_end == NO_TRANSITION
    return bool(may_end and run.firings - run.observed_firings >= run.least_firings)


@inlined
def _observe(net: Tables, simulation: Simulation, rewards: Table) -> None:
    run, quantities = simulation.run[0], simulation.quantities
    run.regenerates &= run.clocks == 0 and _is_initial(net)
    _collect_quantities(net, run.now, quantities)
    for quantity in range(len(quantities)):
        simulation.totals[quantity] += quantities[quantity]
    for term in simulation.terms:
        rewards[term.reward] += term.weight * quantities[term.quantity]
    # Time starts over, so that a long run keeps the precision of a short one.
    for slot in range(1, run.clocks + 1):
        simulation.clocks[slot].due -= run.now
    run.now = 0.0
    run.observed_firings = run.firings
    run.observations += 1


@inlined
def _is_initial(net: Tables) -> bool:
    initial = True
    for place in net.places:
        initial &= place.tokens == place.initial
    for delay in net.delays:
        initial &= delay.replayed == 0
    return initial


@inlined
def _collect_quantities(net: Tables, now: float, quantities: Table) -> None:
    for row, place in enumerate(net.places):
        quantities[row] = place.token_time + place.tokens * (now - place.changed_at)
        place.token_time = place.changed_at = 0.0
    for row, transition in enumerate(net.transitions):
        quantities[len(net.places) + row] = transition.firings
        transition.firings = 0
    quantities[-1] = now
