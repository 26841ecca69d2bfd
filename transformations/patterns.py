"""The net patterns that every technology shares: edges, forks, joins, delays and pools."""

import sys

from dicebridge.net import Distribution, Immediate, Place, Timed, Transition
from dicebridge.rules import Arcs, Role, Transformation, mapping, query
from dicebridge.uml import Element, Flow

# Bookkeeping outranks every contest for a pool, so no result depends on how many immediates a pattern has.
BOOKKEEPING = Immediate(priority=sys.maxsize)


class NetPatterns(Transformation):
    """Each edge is a place. Each node is a subnet from the places of its inputs to those of its outputs."""

    @mapping("controlFlow2place")
    def edge(self, edge: Element) -> Place:
        return self.place("Flow")

    @mapping("forkNode2subNet", when="ForkNode")
    def fork(self, node: Element) -> Transition:
        return self.immediate("fork", self.inputs(node), self.outputs(node))

    @mapping("joinNode2subNet", when="JoinNode")
    def join(self, node: Element) -> Transition:
        return self.immediate("join", self.inputs(node), self.outputs(node))

    @mapping(Role.HOST_CORES, shared=True)
    def cores(self, host: Element) -> Place | None:
        count = self.core_count(host)
        return None if count is None else self.place("Cores", count)

    def core_count(self, host: Element) -> int | None:
        application = host.stereotype("GaExecHost")
        return self.properties.count(application, "resMult") if application else None

    def is_host(self, element: Element) -> bool:
        return element.stereotype("GaExecHost") is not None

    @query
    def host(self, step: Element) -> Element | None:
        """The host that the step names, or else the one that its innermost partition leads to."""
        application = step.stereotype("GaStep")
        if application and (named := application.one("host")):
            return named.owner
        hosts = list(dict.fromkeys(filter(None, map(self.partition_host, step.many("inPartition")))))
        if len(hosts) > 1:
            names = " and ".join(host.name for host in hosts)
            self.diagnostics.error(step, f"is in the partitions of both {names}", "Keep it in one.")
        return hosts[0] if hosts else None

    @query
    def partition_host(self, partition: Element) -> Element | None:
        for around in partition.ancestry():
            if around.is_a("ActivityPartition") and (represented := around.one("represents")):
                hosts = self.scenario.nearest_carriers(represented, self.is_host)
                if len(hosts) > 1:
                    message = f"is deployed on both {' and '.join(host.name for host in hosts)}"
                    self.diagnostics.error(
                        represented, message, "Deploy it on one host that has all their cores."
                    )
                if hosts:
                    return hosts[0]
        return None

    def flow(self, node: Element) -> Flow:
        """The graph that `node` is part of."""
        return self.scenario.flow(node.owner)

    def inputs(self, node: Element) -> Arcs:
        return {self.edge(edge.element): 1 for edge in self.flow(node).inputs[node]}

    def outputs(self, node: Element) -> Arcs:
        return {self.edge(edge.element): 1 for edge in self.flow(node).outputs[node]}

    def immediate(self, label: str, takes: Arcs, gives: Arcs, role: Role | None = None) -> Transition:
        return self.transition(label, BOOKKEEPING, takes, gives, role)

    def delay(
        self, label: str, time: Distribution | None, takes: Arcs, gives: Arcs, role: Role | None = None
    ) -> Transition:
        """Delays each token on its own. A time of zero is None."""
        return self.transition(label, Timed(time) if time else BOOKKEEPING, takes, gives, role)

    def priority(self, step: Element) -> Immediate:
        """The step's standing when a core comes free: highest first, and equal chances among equals."""
        application = step.stereotype("GaStep")
        level = application and self.properties.count(application, "priority", -(2**31), 2**31)
        return Immediate(priority=level or 0)
