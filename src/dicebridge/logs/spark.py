"""The run that a Spark event log describes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor
from pathlib import Path

from dicebridge import limits
from dicebridge.errors import Location, bad_input
from dicebridge.logs.runs import Engine, Input, Run, Stage, Task, merge_attempts, peak, peak_concurrency
from dicebridge.logs.spark_events import Executor, SparkEvents, StageAttempt
from dicebridge.logs.spark_order import Place, TimedAttempt, place_stages

# A program can replace a call site by any text, such as its SQL. Only Spark's own form is kept, less folders.
_CALL_SITE = re.compile(r"([\w$<>]+ at )(?:[^\n]*[/\\])?([\w$<>.-]+:-?\d+)")


def spark_run(events: SparkEvents, log: Path) -> Run:
    timed = sorted(_timed_attempts(events), key=lambda stage: (stage.submitted, stage.attempt.stage_id))
    stages = tuple(map(_stage, timed, place_stages(timed, events)))
    tasks = [task for stage in stages for task in stage.tasks]
    if not tasks:
        raise bad_input("has no task that ended", "Import a run that has done some work.", Location(log))
    if any(stage.unlogged_tasks > limits.TASKS_PER_STEP for stage in stages):
        raise bad_input(f"has a stage of more than {limits.TASKS_PER_STEP:,} tasks", location=Location(log))
    executors = _executors(events, tasks)
    slots = {name: _slots(executor, events) for name, executor in executors.items()}
    first_submission, last_completion = stages[0].submitted, max(stage.completed for stage in stages)
    present = {
        name: executor
        for name, executor in executors.items()
        if executor.added <= last_completion and (executor.removed or last_completion) >= first_submission
    } or executors
    return Run(
        log,
        Engine.SPARK,
        start=min(events.start or first_submission, first_submission),
        end=max(events.end or last_completion, last_completion),
        stages=stages,
        cores=_peak_total((executor, executor.cores) for executor in present.values()),
        slots=_peak_total((executor, slots[name]) for name, executor in present.items()),
        executor_slots=slots,
        notes=tuple(_notes(events, stages)),
    )


def _timed_attempts(events: SparkEvents) -> Iterator[TimedAttempt]:
    """The attempts that ran. Where a stage's own events are missing, its tasks give its times."""
    for attempt in events.stages.values():
        tasks = [task for attempts in attempt.task_attempts.values() for task in attempts]
        starts = [task.start for task in tasks] + ([attempt.submitted] if attempt.submitted else [])
        completed = attempt.completed or max((task.end for task in tasks), default=None)
        if starts and completed:
            yield TimedAttempt(attempt, min(starts), max(completed, min(starts)))


def _stage(timed: TimedAttempt, place: Place) -> Stage:
    attempt = timed.attempt
    tasks = sorted(merge_attempts(attempts, timed.completed) for attempts in attempt.task_attempts.values())
    has_succeeded = attempt.completed is not None and not attempt.has_failed
    call_site = _CALL_SITE.fullmatch(attempt.call_site)
    origin = "".join(call_site.groups()) if call_site else ""
    return Stage(
        name=_name(attempt, origin),
        origin=origin,
        inputs=tuple(map(Input, place.inputs)),
        submitted=timed.submitted,
        completed=timed.completed,
        tasks=tuple(tasks),
        unlogged_tasks=max(0, attempt.task_count - len(tasks)) if has_succeeded else 0,
        priority=place.priority,
        ends_job=place.ends_job,
    )


def _name(attempt: StageAttempt, call_site: str) -> str:
    retry = f" (retry {attempt.number})" if attempt.number else ""
    return f"Stage {attempt.stage_id}{retry}" + (f": {call_site}" if call_site else "")


def _executors(events: SparkEvents, tasks: Iterable[Task]) -> dict[str, Executor]:
    """The logged executors, and those that only their tasks give away."""
    unlogged = defaultdict(list)
    for task in tasks:
        if task.executor not in events.executors:
            unlogged[task.executor].append(task)
    usual_cores = max((executor.cores for executor in events.executors.values()), default=0)
    return events.executors | {
        name: Executor(
            cores=usual_cores or ceil(peak_concurrency(its_tasks) * events.cores_per_task),
            added=min(task.start for task in its_tasks),
            removed=max(task.end for task in its_tasks) + 1,
        )
        for name, its_tasks in unlogged.items()
    }


def _slots(executor: Executor, events: SparkEvents) -> int:
    return max(1, floor(min(executor.cores / events.cores_per_task, events.most_tasks_per_executor)))


def _peak_total(amounts: Iterable[tuple[Executor, int]]) -> int:
    """The largest sum of the amounts of executors that were there together."""
    changes = []
    for executor, amount in amounts:
        changes.append((executor.added, amount))
        if executor.removed:
            changes.append((executor.removed, -amount))
    return max(1, peak(changes))


def _notes(events: SparkEvents, stages: Sequence[Stage]) -> Iterator[str]:
    if events.start is None:
        yield "the application's start is not logged, so the model starts at the first logged stage"
    if events.end is None:
        yield "the application's end is not logged, so the model stops at the last task that had ended"
    if unlogged := sum(stage.unlogged_tasks for stage in stages):
        yield f"Spark dropped the events of {unlogged:,} of the tasks; their times are estimated"
    removals = [executor.removed for executor in events.executors.values() if executor.removed]
    if any(stages[0].submitted < removal < stages[-1].completed for removal in removals):
        yield "executors came and went; $cores is their peak, and time spent short of it stays a fixed wait"
