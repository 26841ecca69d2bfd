"""The race among the enabled exponential transitions, which need no clocks.

The runners fill a binary tree from slot 1 on, and each knows the total rate of its subtree. So the cost of
a change or a draw is the logarithm of the number that are enabled, whatever the size of the net.
"""

from dicebridge.solvers.engine.jit import Table, inlined, signed
from dicebridge.solvers.engine.tables import Index, Tables


@inlined
def total_rate(net: Tables) -> float:
    return float(net.race[1].subtree_rate)


@inlined
def set_racing_degree(net: Tables, row: int, degree: int) -> None:
    transition, counts = net.transitions[row], net.counts[0]
    if degree == transition.degree:
        return
    if transition.degree == 0:
        counts.runners += 1
        transition.slot = counts.runners
        net.race[transition.slot].transition = row
    transition.degree = degree

    rate = degree * transition.weight
    if degree == 0:  # The last runner takes its slot.
        last = net.race[counts.runners]
        if transition.slot != counts.runners:
            rate = last.rate
            net.race[transition.slot].transition = last.transition
            net.transitions[last.transition].slot = transition.slot
            _set_rate(net.race, counts.runners, 0.0)
        counts.runners -= 1
    _set_rate(net.race, transition.slot, rate)


@inlined
def _set_rate(race: Table, changed: int, rate: float) -> None:
    """Sums are formed afresh on the way up, so rounding errors never build up."""
    slot = Index(changed)
    total = rate + race[2 * slot].subtree_rate + race[2 * slot + 1].subtree_rate
    race[slot].rate = rate
    race[slot].subtree_rate = total
    while slot > 1:
        sibling, slot = Index(slot ^ 1), Index(slot >> 1)
        total += race[slot].rate + race[sibling].subtree_rate
        race[slot].subtree_rate = total


@inlined
def winner(net: Tables, chance: float) -> int:
    """The transition that owns this point of the unit interval, when each owns its share of the rate."""
    race, runners = net.race, net.counts[0].runners
    point = chance * total_rate(net)
    slot = Index(1)
    while point >= race[slot].rate and 2 * slot <= runners:
        point -= race[slot].rate
        left_rate = race[2 * slot].subtree_rate
        goes_right = (point >= left_rate) & (2 * slot < runners)
        point -= left_rate if goes_right else 0.0
        slot = Index(2 * slot + goes_right)
    return signed(race[slot].transition)
