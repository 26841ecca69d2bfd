"""What happened in one run, in terms that fit both engines. Times are milliseconds since the epoch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple


class Engine(StrEnum):
    SPARK = "Spark"
    TEZ = "Tez"


class Movement(Enum):
    """How data reaches a Tez vertex. The values are the literals of the DICE profile."""

    ONE_TO_ONE = "OneToOne"
    SCATTER_GATHER = "ScatterGather"
    BROADCAST = "Broadcast"


class Task(NamedTuple):
    """The time for which a task held a slot of an executor (Spark) or a node (Tez)."""

    start: int
    end: int
    executor: str


class Input(NamedTuple):
    """An earlier stage that a stage waited for, by its position in the run."""

    source: int
    movement: Movement | None = None


@dataclass(frozen=True, slots=True)
class Stage:
    """One attempt of a Spark stage, or a Tez vertex."""

    name: str
    origin: str
    """What names the stage in every run of the job: its call site, or its vertex name."""
    inputs: tuple[Input, ...]
    submitted: int
    completed: int
    tasks: tuple[Task, ...]
    """In the order of their start."""
    unlogged_tasks: int = 0
    """Tasks that ran, but whose events were dropped."""
    priority: int | None = None
    ends_job: bool = False
    source_fractions: tuple[float, float] | None = None
    """The slow start of a Tez vertex that is released before its sources end."""


@dataclass(frozen=True, slots=True)
class Run:
    log: Path
    engine: Engine
    start: int
    end: int
    stages: tuple[Stage, ...]
    """Each stage comes after its inputs."""
    cores: int
    slots: int
    """How many tasks could run at once on those cores."""
    executor_slots: Mapping[str, int]
    notes: tuple[str, ...] = ()
    """What the user should know about the log."""

    @property
    def duration(self) -> int:
        return self.end - self.start


def merge_attempts(attempts: Iterable[Task], deadline: int) -> Task:
    """One task for all its attempts: a retry adds its time, and a speculative copy only what it outlasts."""
    first, *later = sorted(attempts)
    covered_until = min(first.end, deadline)
    busy = covered_until - first.start
    for attempt in later:
        end = min(attempt.end, deadline)
        busy += max(0, end - max(attempt.start, covered_until))
        covered_until = max(covered_until, end)
    return first._replace(end=first.start + max(0, busy))


def peak(changes: Iterable[tuple[int, int]]) -> int:
    """The highest level that (time, change) pairs reach. At equal times, falls come first."""
    return max(accumulate(change for _, change in sorted(changes)), default=0)


def peak_concurrency(tasks: Iterable[Task]) -> int:
    return max(1, peak(change for task in tasks for change in ((task.start, 1), (task.end, -1))))
