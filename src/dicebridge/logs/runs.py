"""What happened in one run, in terms that fit both engines. Times are milliseconds since the epoch."""

from collections.abc import Iterable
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
    """The time for which a task held a slot: a Spark core or a Tez container."""

    start: int
    end: int
    bytes_read: int = 0


class Input(NamedTuple):
    """An earlier stage that a stage waited for, by its position in the run."""

    source: int
    movement: Movement | None = None


@dataclass(frozen=True, slots=True)
class Stage:
    """One attempt of a Spark stage, or a Tez vertex."""

    name: str
    origin: str
    """What names the stage in every run of the job: its call site, or its vertex and its sources."""
    inputs: tuple[Input, ...]
    submitted: int
    """From when its first task could do its work."""
    completed: int
    tasks: tuple[Task, ...]
    """In the order of their start."""
    unlogged_tasks: int = 0
    """Tasks that ran, but whose events were dropped."""
    priority: int | None = None
    ends_job: bool = False
    source_fractions: tuple[float, float] | None = None
    """The slow start of a Tez vertex that is released before its sources end."""

    @property
    def is_pipelined(self) -> bool:
        """Whether its tasks were released one by one, as those of a source ended."""
        return any(movement is Movement.ONE_TO_ONE for _, movement in self.inputs)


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
    slot_changes: tuple[tuple[int, int], ...]
    """When slots came and went, as (time, change)."""
    notes: tuple[str, ...] = ()
    """What the user should know about the log."""

    @property
    def duration(self) -> int:
        return self.end - self.start

    @property
    def task_count(self) -> int:
        return sum(len(stage.tasks) + stage.unlogged_tasks for stage in self.stages)


def merge_attempts(attempts: Iterable[Task], deadline: int) -> Task:
    """One task for all its attempts: a retry adds its time, and a speculative copy only what it outlasts."""
    first, *later = sorted(attempts)
    if not later and first.end <= deadline:
        return first
    covered_until = min(first.end, deadline)
    busy = covered_until - first.start
    for attempt in later:
        end = min(attempt.end, deadline)
        busy += max(0, end - max(attempt.start, covered_until))
        covered_until = max(covered_until, end)
    return Task(first.start, first.start + max(0, busy), first.bytes_read)


def peak(changes: Iterable[tuple[int, int]]) -> int:
    """The highest level that (time, change) pairs reach. At equal times, falls come first."""
    return max(accumulate(change for _, change in sorted(changes)), default=0)


def peak_concurrency(tasks: Iterable[Task]) -> int:
    return max(1, peak(change for task in tasks for change in ((task.start, 1), (task.end, -1))))
