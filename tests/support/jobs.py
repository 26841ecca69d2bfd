"""Small Spark and Tez models, written in a line or two."""

from itertools import pairwise

from dicebridge.uml.builder import ModelBuilder

_ENDS = {"uml:InitialNode", "uml:ActivityFinalNode", "uml:FlowFinalNode"}


class Job:
    """Steps are joined by name. `save` ties whatever is left open to an initial and a final node."""

    def __init__(self, scenario, host, name="Job", context=(), **properties):
        self.builder = ModelBuilder(name)
        self.activity = self.builder.activity(name)
        self.builder.apply(scenario, self.activity, **properties)
        self.builder.apply("GaAnalysisContext", self.activity, context=list(context))
        self.nodes, self.partitions, self._host = {}, {}, host

    def host(self, name, **properties):
        host = self.builder.host(name)
        self.builder.apply(self._host, host, **properties)
        self.partitions[name] = self.builder.partition(self.activity, host)
        return self

    def node(self, name, kind, stereotype=None, on=None, **properties):
        self.nodes[name] = self.builder.node(self.activity, kind, name, self.partitions.get(on))
        if stereotype:
            self.builder.apply(stereotype, self.nodes[name], **properties)
        return self

    def chain(self, *names, kind="ControlFlow", **tez_edge):
        for source, target in pairwise(names):
            edge = self.builder.edge(self.activity, self.nodes[source], self.nodes[target], kind)
            if tez_edge:
                self.builder.apply("TezEdge", edge, **tez_edge)
        return self

    def save(self, folder, tie=True):
        if tie:
            self._tie("incoming", "InitialNode", lambda name: self.chain("begin", name), "begin")
            self._tie("outgoing", "ActivityFinalNode", lambda name: self.chain(name, "end"), "end")
        path = folder / "job.uml"
        path.write_bytes(self.builder.finish())
        return path

    def _tie(self, side, kind, connect, end):
        loose = [
            name for name, node in self.nodes.items() if not node.get(side) and not _ENDS & set(node.values())
        ]
        if loose:
            self.node(end, kind)
        for name in loose:
            connect(name)


class SparkJob(Job):
    def __init__(self, cores=4, **properties):
        super().__init__("SparkScenario", "SparkNode", **properties)
        if cores is not None:
            self.host("Cluster", nCores=cores)

    def source(self, name, partitions, **properties):
        return self.node(name, "InitialNode", "SparkWorkloadEvent", sparkPopulation=partitions, **properties)

    def step(self, name, tasks=None, time=1, on="Cluster", stereotype="SparkTransformation", **properties):
        count = {} if tasks is None else {"numTasks": tasks}
        return self.node(name, "OpaqueAction", stereotype, on, hostDemand=time, **count, **properties)


class TezJob(Job):
    def __init__(self, cores=4, memory="", **properties):
        super().__init__("TezScenario", "GaExecHost", **properties)
        self.host("Cluster", resMult=cores, memSize=memory)

    def step(self, name, tasks, time=1, on="Cluster", **properties):
        return self.node(
            name, "OpaqueAction", "TezVertex", on, parallelism=tasks, hostDemand=time, **properties
        )


def random_spark_job(random, steps, most_tasks=6, cores=4, names=None):
    """A DAG in which each step reads from up to two of the ten steps before it."""
    job = SparkJob(cores)
    names = names or [f"step {number}" for number in range(steps)]
    for number, name in enumerate(names):
        job.step(name, random.randint(1, most_tasks), f"(expr={random.randint(1, 900)},unit=ms)")
        recent = names[max(0, number - 10) : number]
        for source in random.sample(recent, min(len(recent), random.randint(1, 2))):
            job.chain(source, name)
    return job


def step_time(tasks, cores, mean=1.0):
    """The mean time of exponential tasks that have the cores to themselves."""
    busy = min(tasks, cores)
    return mean * ((tasks - busy) / busy + sum(1 / running for running in range(1, busy + 1)))


def utilization(result, host="Cluster"):
    return next(each.value for each in result.metrics if (each.name, each.measure) == (host, "utilization"))


def edited(path, folder, *replacements):
    """A copy of a model in which each old text, which must be there, has become the new one."""
    text = path.read_text(encoding="utf-8")
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new)
    copy = folder / path.name
    copy.write_text(text, encoding="utf-8")
    return copy
