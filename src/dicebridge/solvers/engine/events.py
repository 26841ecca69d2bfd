"""The simulator's event loop.

It cuts a run into *observations*. Each is a row of quantities: the token time of every place, the firings
of every transition and, last of all, the time that passed.
"""

import numpy as np

from dicebridge.solvers.engine.clocks import remove_clock, start_clock, youngest_clock
from dicebridge.solvers.engine.firing import (
    add_tokens,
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
from dicebridge.solvers.engine.tables import Index, Kind, Outcome, Tables
from dicebridge.solvers.engine.variates import below, draw_delay, exponential, uniform

NO_TRANSITION = -1
_REJECTIONS = 4


RUN = record_type(
    job_end=np.int64,
    length=np.int64,  # Of an observation: in firings of `job_end`, or else in any firings.
    counted=np.int64,  # Towards that length.
    observations=np.int64,
    true_times=np.bool_,  # Otherwise a marking in which no clock runs lasts just its expected time.
    regenerates=np.bool_,  # Every observation has ended in the state in which the run began.
    random=np.uint64,
    spare_normal=np.float64,
    now=np.float64,  # Since the observation began.
    firings=np.int64,
    last_timed_firing=np.int64,
    clocks=Index,
    clocks_started=Index,
    clocks_wanted=np.int64,
)


@Kernel
def simulate(net: Tables, runs: Table, clocks: Table, observations: Table, firings: int) -> int:
    """Fill `observations`, but pause after so many firings. Returns an `Outcome`.

    `runs` has one record. Observations with a single column get only the time.
    """
    run = runs[0]
    prepare(net)
    for _ in range(firings):
        contenders = find_contenders(net)
        if contenders > 0:
            row = _choose_immediate(net, run, contenders)
        else:
            if not _update_delays(net, clocks, run):
                return Outcome.NEEDS_ROOM.value
            row = _await_timed(net, clocks, run)
            if row == NO_TRANSITION:
                return Outcome.DEAD.value
            run.last_timed_firing = run.firings
        fire(net, row, 1, run.now)
        _count_firing(net.transitions[row], run)
        if run.job_end == row or run.job_end == NO_TRANSITION:
            run.counted += 1
            if run.counted == run.length:
                _observe(net, run, clocks, observations[run.observations])
                if run.observations == len(observations):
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
        sampled = run.clocks > 0 or run.true_times
        wait = (exponential(run) if sampled else 1.0) / total_rate(net)
        if run.clocks == 0 or run.now + wait < clocks[1].due:
            run.now += wait
            return winner(net, uniform(run)) if counts.runners > 1 else signed(net.race[1].transition)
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
def _observe(net: Tables, run: Record, clocks: Table, observation: Table) -> None:
    run.regenerates &= run.clocks == 0 and _is_initial(net)
    observation[-1] = run.now
    for row, place in enumerate(net.places):
        add_tokens(place, 0, run.now)
        if len(observation) > 1:
            observation[row] = place.token_time
        place.token_time = place.changed_at = 0.0
    for row, transition in enumerate(net.transitions):
        if len(observation) > 1:
            observation[len(net.places) + row] = transition.firings
        transition.firings = 0
    # Time starts over, so that a long run keeps the precision of a short one.
    for slot in range(1, run.clocks + 1):
        clocks[slot].due -= run.now
    run.now, run.counted = 0.0, 0
    run.observations += 1


@inlined
def _is_initial(net: Tables) -> bool:
    initial = True
    for place in net.places:
        initial &= place.tokens == place.initial
    for delay in net.delays:
        initial &= delay.replayed == 0
    return initial
