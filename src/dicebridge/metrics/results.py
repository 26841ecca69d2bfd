"""What an analysis gives the user. These are plain records: they hold no model and no net."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Metric:
    element: str  # Its xmi:id.
    name: str
    measure: str
    variable: str | None
    value: float
    unit: str
    interval: tuple[float, float] | None
    percentile: float | None = None  # None for a mean.

    @property
    def label(self) -> str:
        return f"{self.measure} p{self.percentile:g}" if self.percentile else self.measure


@dataclass(frozen=True, slots=True)
class StepMetrics:
    """Means, with times in seconds. A start-up delay has no tasks."""

    element: str
    name: str
    tasks: int | None
    delay: float  # Between its inputs being ready and its release.
    time: float  # From its release to its finish.
    wait: float  # Of one task, for a core.
    core_share: float  # Of all the core time that tasks use, in percent.
    bottleneck: bool = False


@dataclass(frozen=True, slots=True)
class SolverReport:
    name: str
    confidence: float | None
    effort: str
    seed: int


@dataclass(frozen=True, slots=True)
class Result:
    """`metrics` starts with the scenario's mean response time and throughput."""

    scenario: str
    solver: SolverReport
    metrics: tuple[Metric, ...]
    percentiles: tuple[Metric, ...]  # Those that the `percentiles` option asked for.
    steps: tuple[StepMetrics, ...]
    response_time: float  # The mean in seconds, whichever unit the model requests.
    measured_times: tuple[float, ...]  # Durations of real runs that the model records, in seconds.
    inputs: Mapping[str, float]
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]

    def __getitem__(self, variable: str) -> Metric:
        """The metric that the model requests under this variable."""
        for metric in self.metrics:
            if metric.variable == variable.removeprefix("$"):
                return metric
        raise KeyError(variable)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)
