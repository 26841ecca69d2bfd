"""Random numbers. `source` is a record whose field `random` holds the state of a SplitMix64 generator."""

from math import log, sqrt

import numpy as np

from dicebridge.solvers.engine.jit import Record, inlined
from dicebridge.solvers.engine.tables import Kind, Tables

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


@inlined
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(source: Record) -> float:
    """Strictly between 0 and 1."""
    source.random += _STEP
    return (float(scramble(source.random) >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def below(source: Record, count: int) -> int:
    """One of range(count). Draws nothing when there is no choice."""
    return int(uniform(source) * count) if count > 1 else 0


@inlined
def exponential(source: Record) -> float:
    return -log(uniform(source))


@inlined
def _normal(source: Record) -> float:
    """Marsaglia's polar method, which yields two at a time."""
    spare: float = source.spare_normal
    if spare:
        source.spare_normal = 0.0
        return spare
    while True:
        x, y = 2 * uniform(source) - 1, 2 * uniform(source) - 1
        square = x * x + y * y
        if square < 1:
            factor = sqrt(-2 * log(square) / square)
            source.spare_normal = y * factor
            return x * factor


@inlined
def _gamma(source: Record, shape: float) -> float:
    """Marsaglia and Tsang's method, whose cost does not depend on the shape."""
    boost = 1.0
    if shape < 1:
        boost = uniform(source) ** (1 / shape)
        shape += 1
    centre = shape - 1 / 3
    spread = 1 / sqrt(9 * centre)
    while True:
        normal = _normal(source)
        cube = (1 + spread * normal) ** 3
        if cube > 0:
            chance, square = uniform(source), normal * normal
            if chance < 1 - 0.0331 * square**2 or log(chance) < square / 2 + centre * (1 - cube + log(cube)):
                return boost * centre * cube


@inlined
def draw_delay(net: Tables, source: Record, transition: Record) -> float:
    """The next delay of a transition that keeps clocks."""
    delay = net.delays[transition.timing]
    if transition.kind == Kind.GAMMA:
        return float(delay.scale * _gamma(source, delay.shape))
    if transition.kind == Kind.UNIFORM:
        return float(delay.offset + delay.scale * uniform(source))
    if transition.kind == Kind.EMPIRICAL:
        return float(net.samples[delay.first_sample + below(source, delay.samples)])
    if transition.kind == Kind.REPLAY:
        position = delay.replayed
        delay.replayed = position + 1 if position + 1 < delay.samples else 0
        return float(net.samples[delay.first_sample + position])
    return float(delay.offset)
