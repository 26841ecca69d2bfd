"""Mappings and queries, as in QVTo.

QVTo                                          here
transformation Spark(…) extends Job           class SparkToNet(JobToNet)
mapping Node::name() when {guard} {…}         @mapping("name", when="Stereotype") def name(self, node)
node.map name(), node.resolveone(…)           self.name(node), which runs once for each node
mapping Node::any() disjuncts a, b            self.disjuncts(node, self.a, self.b)
query Node::name()                            @query def name(self, node)
object Place {…}                              self.place(…)
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, TypeVar, cast

from dicebridge import limits, vsl
from dicebridge.errors import InputError, Problem, bad_input
from dicebridge.net import Immediate, Net, Place, Timed, Transition
from dicebridge.rules.diagnostics import Diagnostics
from dicebridge.rules.options import RuleOptions
from dicebridge.rules.properties import Properties
from dicebridge.rules.trace import Link, Role, Trace
from dicebridge.uml import Element, Scenario

Arcs = Mapping[Place, int]
Rule = TypeVar("Rule", bound=Callable[[Any, Element], object])

_NOT_IN_XML_NAME = re.compile(r"^(?=[-.0-9]|$)|[^-.\w]", re.ASCII)


def query(function: Rule) -> Rule:
    """A function of an element that is computed once."""

    @wraps(function)
    def once(self: Transformation, source: Element) -> object:
        key = (once, source)
        if key not in self._memo:
            self._memo[key] = function(self, source)
        return self._memo[key]

    return cast(Rule, once)


def mapping(name: str, when: str = "Element") -> Callable[[Rule], Rule]:
    """A query that makes nodes, which are traced to its element under `name`.

    `when` is the metaclass or stereotype for which `disjuncts` chooses it.
    """

    def decorate(function: Rule) -> Rule:
        @query
        @wraps(function)
        def traced(self: Transformation, source: Element) -> object:
            outer, self._running = self._running, (name, source)
            try:
                return function(self, source)
            finally:
                self._running = outer

        vars(traced)["when"] = when
        return cast(Rule, traced)

    return decorate


@dataclass(frozen=True, slots=True)
class TaskCount:
    tasks: int
    reason: str


@dataclass(frozen=True, slots=True)
class Translation:
    """What a transformation made. If it has errors, its net is only a stand-in."""

    net: Net
    trace: Trace
    inputs: Mapping[str, float]  # The variables that the net depends on.
    task_counts: Mapping[Element, TaskCount]
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    assumptions: tuple[str, ...] = ()


class Transformation(ABC):
    """One run of a rule set. It owns the net, the trace, the memo and the diagnostics."""

    def __init__(self, scenario: Scenario, bindings: vsl.Bindings, options: RuleOptions) -> None:
        self.scenario = scenario
        self.options = options
        self.diagnostics = Diagnostics()
        self.properties = Properties(bindings, self.diagnostics)
        self.task_counts: dict[Element, TaskCount] = {}
        self._bindings = bindings
        self._memo: dict[object, object] = {}
        self._running = ("main", scenario.activity)
        self._ids: Counter[str] = Counter()
        self._trace = Trace()
        self._net = Net(self._new_id("net"), scenario.activity.name)

    @abstractmethod
    def main(self) -> None:
        """Map the scenario."""

    def run(self) -> Translation:
        try:
            self.main()
            self._require_time()
        except InputError as error:
            self.diagnostics.errors |= dict.fromkeys(error.problems)
        self.properties.warn_of_bare_durations()
        _rank_priorities(self._net)
        said = self.diagnostics
        return Translation(
            self._net,
            self._trace,
            dict(self._bindings.used),
            self.task_counts,
            errors=tuple(said.errors),
            warnings=tuple(said.warnings),
            assumptions=tuple(said.assumptions),
        )

    def disjuncts(self, source: Element, *rules: Callable[[Element], object]) -> bool:
        """Apply the first mapping whose guard holds, and say whether there was one."""
        for rule in rules:
            guard = vars(rule)["when"]
            if source.is_a(guard) or source.stereotype(guard):
                rule(source)
                return True
        return False

    def place(self, label: str, tokens: int = 0, role: Role | None = None) -> Place:
        """A new place. With a `role`, it is traced under that name instead of the mapping's."""
        rule, source = self._running
        place = Place(self._new_id(label), f"{source.name}_{label}", tokens)
        self._net.places.append(place)
        self._trace.add(Link(role or rule, source, place))
        return place

    def transition(
        self, label: str, timing: Immediate | Timed, takes: Arcs, gives: Arcs, role: Role | None = None
    ) -> Transition:
        """A new transition. Only the order of priorities matters: they are renumbered from 1."""
        rule, source = self._running
        transition = Transition(
            self._new_id(label), f"{source.name}_{label}", timing, dict(takes), dict(gives)
        )
        self._net.transitions.append(transition)
        self._trace.add(Link(role or rule, source, transition))
        return transition

    def _require_time(self) -> None:
        if not self.diagnostics.errors and all(
            isinstance(each.timing, Immediate) for each in self._net.transitions
        ):
            self.diagnostics.error(
                self.scenario.activity, "takes no time at all", "Give a step a hostDemand above 0."
            )

    def _new_id(self, label: str) -> str:
        rule, source = self._running
        if len(self._trace.links) >= limits.NET_NODES:
            message = f"makes the net larger than the limit of {limits.NET_NODES:,} nodes"
            raise bad_input(message, "Simplify the model.", source.location())
        stem = f"{_NOT_IN_XML_NAME.sub('_', source.id)}.{rule}.{label}"
        self._ids[stem] += 1
        return stem if self._ids[stem] == 1 else f"{stem}.{self._ids[stem]}"


def _rank_priorities(net: Net) -> None:
    timings = {each.timing for each in net.transitions if isinstance(each.timing, Immediate)}
    ranks = {level: rank for rank, level in enumerate(sorted({timing.priority for timing in timings}), 1)}
    ranked = {timing: replace(timing, priority=ranks[timing.priority]) for timing in timings}
    for transition in net.transitions:
        if isinstance(transition.timing, Immediate):
            transition.timing = ranked[transition.timing]
