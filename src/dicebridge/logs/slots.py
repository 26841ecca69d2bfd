"""How long each task of a run worked, and how long its stages waited beside free slots."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dicebridge.logs.runs import Run, Stage, Task


def working_tasks(run: Run) -> list[list[Task]]:
    """The tasks of each stage, cut to the time in which they worked on a slot.

    A Tez task can start before its input is there. A Spark task's end is logged once the driver has its
    result, by when the next task may have its core.
    """
    tasks = [[_from(stage.submitted, task) for task in stage.tasks] for stage in run.stages]
    starts = ((task.start, stage, index) for stage, own in enumerate(tasks) for index, task in enumerate(own))
    latest_in_slot: list[tuple[int, int, int]] = []
    for start, stage, index in sorted(starts):
        if len(latest_in_slot) == run.slots:
            end, its_stage, its_index = heapq.heappop(latest_in_slot)
            if end > start:
                tasks[its_stage][its_index] = tasks[its_stage][its_index]._replace(end=start)
        heapq.heappush(latest_in_slot, (tasks[stage][index].end, stage, index))
    return tasks


def _from(time: int, task: Task) -> Task:
    return task if task.start >= time else Task(time, max(time, task.end), task.bytes_read)


@dataclass(slots=True)
class Stall:
    """The time that a stage lost while it had tasks to run and not every slot was at work."""

    fixed: float = 0
    """Nothing ran at all, or executors had yet to come. More cores would not have helped."""
    scattered: float = 0
    """Some slots idled while others worked, as when tasks wait for locality or for a new container."""


class _Change(NamedTuple):
    time: int
    stage: int = 0
    waiting: int = 0
    busy: int = 0
    present: int = 0


def stalls(run: Run, tasks: Sequence[Sequence[Task]]) -> list[Stall]:
    """While a stage could use m more slots beside b busy ones, it loses m / (m + b) of the time."""
    lost = [Stall() for _ in run.stages]
    waiting: dict[int, int] = {}
    now = busy = present = 0
    for change in sorted(_changes(run, tasks)):
        if change.time > now and busy < run.slots:
            for stage, count in waiting.items():
                unused = min(count, run.slots - busy)
                idle = min(count, max(0, present - busy)) if busy else 0
                lost_per_slot = (change.time - now) / (unused + busy)
                lost[stage].fixed += (unused - min(idle, unused)) * lost_per_slot
                lost[stage].scattered += min(idle, unused) * lost_per_slot
        now, busy, present = change.time, busy + change.busy, present + change.present
        if count := waiting.pop(change.stage, 0) + change.waiting:
            waiting[change.stage] = count
    return lost


def _changes(run: Run, tasks: Sequence[Sequence[Task]]) -> Iterator[_Change]:
    for time, slots in run.slot_changes:
        yield _Change(time, present=slots)
    for position, (stage, own) in enumerate(zip(run.stages, tasks, strict=True)):
        known_to_wait = _known_to_wait(stage)
        yield _Change(stage.submitted, position, waiting=known_to_wait)
        for index, (logged, task) in enumerate(zip(stage.tasks, own, strict=True)):
            # The model has slow start too, so a slot that it blocks must not count as lost a second time.
            start = logged.start if stage.source_fractions else task.start
            if start < task.start:
                yield _Change(start, busy=1)
            yield _Change(task.start, position, waiting=-(index < known_to_wait), busy=start == task.start)
            yield _Change(task.end, busy=-1)


def _known_to_wait(stage: Stage) -> int:
    """How many of its logged tasks only lacked a slot, from its submission until they started."""
    if stage.unlogged_tasks:  # The slots of those only seem idle.
        return 0
    return 1 if stage.is_pipelined else len(stage.tasks)
