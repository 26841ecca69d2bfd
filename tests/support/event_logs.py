"""Spark event logs and Tez histories of made-up runs. Times are milliseconds from the start of the run."""

import heapq
import json

EPOCH = 1_700_000_000_000


def back_to_back(durations, slots, start):
    """The (start, end) of tasks that each take the first slot to come free."""
    free = [start] * slots
    return [(free[0], heapq.heapreplace(free, free[0] + duration) + duration) for duration in durations]


class SparkLog:
    def __init__(self, cores, settings=None):
        self.events = []
        self.add(0, "EnvironmentUpdate", {"Spark Properties": settings or {}})
        self.add(0, "ApplicationStart", {"App Name": "made up", "Timestamp": EPOCH})
        self.add_executor("1", cores, 0)

    def add(self, time, kind, fields):
        self.events.append((time, {"Event": f"SparkListener{kind}", **fields}))

    def add_executor(self, name, cores, time):
        info = {"Host": "worker.example", "Total Cores": cores}
        self.add(
            time, "ExecutorAdded", {"Timestamp": EPOCH + time, "Executor ID": name, "Executor Info": info}
        )

    def remove_executor(self, name, time):
        self.add(time, "ExecutorRemoved", {"Timestamp": EPOCH + time, "Executor ID": name})

    def job(self, job_id, stage_ids, start, end, properties=None):
        fields = {"Submission Time": EPOCH + start, "Stage IDs": stage_ids, "Properties": properties or {}}
        self.add(start, "JobStart", {"Job ID": job_id, **fields})
        self.add(end + 0.5, "JobEnd", {"Job ID": job_id, "Completion Time": EPOCH + end})

    def stage(self, stage_id, submitted, tasks, parents=(), attempt=0, fields=None, bytes_read=None):
        """Returns the time of its completion."""
        completed = max((end for _, end in tasks), default=submitted)
        info = {
            "Stage ID": stage_id,
            "Stage Attempt ID": attempt,
            "Stage Name": "count at job.py:1",
            "Number of Tasks": len(tasks),
            "Parent IDs": list(parents),
            "Submission Time": EPOCH + submitted,
            **(fields or {}),
        }
        self.add(submitted + 0.1, "StageSubmitted", {"Stage Info": info})
        for index, (start, end) in enumerate(tasks):
            self.task(stage_id, index, start, end, attempt, bytes_read[index] if bytes_read else 0)
        self.add(
            completed + 0.2, "StageCompleted", {"Stage Info": info | {"Completion Time": EPOCH + completed}}
        )
        return completed

    def task(self, stage_id, index, start, end, stage_attempt=0, bytes_read=0):
        info = {"Index": index, "Launch Time": EPOCH + start, "Finish Time": EPOCH + end, "Executor ID": "1"}
        ids = {"Stage ID": stage_id, "Stage Attempt ID": stage_attempt}
        metrics = {"Input Metrics": {"Bytes Read": bytes_read}}
        self.add(end + 0.1, "TaskEnd", {**ids, "Task Info": info, "Task Metrics": metrics})

    def one_stage_job(self, number, submitted, tasks, properties=None, **stage):
        completed = self.stage(number, submitted, tasks, **stage)
        self.job(number, [number], submitted, completed, properties)
        return completed

    def end(self, time):
        self.add(time + 0.9, "ApplicationEnd", {"Timestamp": EPOCH + time})

    def drop(self, kind):
        self.events = [entry for entry in self.events if entry[1]["Event"] != f"SparkListener{kind}"]

    def write(self, path):
        events = (event for _, event in sorted(self.events, key=lambda entry: entry[0]))
        path.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
        return path


class TezHistory:
    def __init__(self, settings=None, camel_case=False):
        self._id_key = "entityId" if camel_case else "entity"
        self._spell = str if camel_case else str.lower
        self.records = []
        self._add("tez_application_1_0001", None, 0, {"config": settings or {}})

    def dag(self, number, start, end, vertices, edges, status="SUCCEEDED", launch_time=0):
        """`vertices` gives each name its tasks' (start, end); an edge is (source, target, movement)."""
        plan = {
            "dagName": "select secret from accounts",
            "vertices": [{"vertexName": name} for name in vertices],
            "edges": [
                {"inputVertexName": source, "outputVertexName": target, "dataMovementType": movement}
                for source, target, movement in edges
            ],
        }
        self._add(f"dag_1_0001_{number}", "DAG_SUBMITTED", start, {"dagPlan": plan})
        self._add(f"dag_1_0001_{number}", "DAG_STARTED", start)
        for position, (name, tasks) in enumerate(vertices.items()):
            vertex = f"1_0001_{number}_{position:02}"
            self._add(f"vertex_{vertex}", "VERTEX_INITIALIZED", start, {"vertexName": name})
            for index, task in enumerate(tasks):
                self.attempt(f"{vertex}_{index:06}_0", *task, launch_time)
        self._add(f"dag_1_0001_{number}", "DAG_FINISHED", end, {"status": status})

    def attempt(self, name, start, end, launch_time=0):
        self._add(f"tez_container_{name}", "CONTAINER_LAUNCHED", start - launch_time)
        related = [
            self._entity("worker.example:8041", "nodeId"),
            self._entity(f"container_{name}", "containerId"),
        ]
        self._add(f"attempt_{name}", "TASK_ATTEMPT_STARTED", start, relatedEntities=related)
        times = {"startTime": EPOCH + start, "endTime": EPOCH + end}
        self._add(f"attempt_{name}", "TASK_ATTEMPT_FINISHED", end, times)

    def write(self, path):
        path.write_text("".join(json.dumps(record) + "\x01\n" for record in self.records))
        return path

    def _add(self, entity, event, time, details=None, **fields):
        events = [{"ts": EPOCH + time, self._spell("eventType"): event}] if event else []
        content = {"events": events, self._spell("otherInfo"): details or {}, **fields}
        self.records.append(self._entity(entity, "TEZ") | content)

    def _entity(self, name, kind):
        return {self._id_key: name, self._spell("entityType"): kind}
