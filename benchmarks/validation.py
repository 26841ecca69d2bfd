"""Writes docs/validation.md: every prediction from an imported model, beside the real run.

python -m benchmarks.validation --corpus DIR --tez DIR --tpch DIR --pyspark-logs DIR
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.validation_cases import Case, median_and_worst, predict
from benchmarks.validation_tpch import was_measured, write_log

ROOT = Path(__file__).parents[1]
PYSPARK_PROGRAMS = ("pi", "primes", "count", "aggregate")
TEZ_QUERIES = (12, 21, 50, 71, 85)
TPCH_SIZES = ("5g", "20g", "80g")
TPCH_QUERIES = range(1, 23)
TPCH_PLANS = (((10,), 20), ((10,), 50), ((10, 50), 20), ((5, 100), 50), ((10, 50), 100))

INTRODUCTION = """\
# Validation

How close the models of [`dicebridge import`](import.md) come to real runs. An error is the prediction's
distance from the measured duration, in percent. *Exponential* is the same model with only the mean of each
stage's task times, as the published method has it. It keeps the measured start-up and driver gaps.
"""

METHOD = """\
## Method

One script writes this page, with every case that it runs (2 shared Arm cores, Linux, Python 3.11):

```sh
python -m benchmarks.validation --corpus CORPUS --tez TEZ --tpch TPCH --pyspark-logs spark-events
```

| Folder | Holds | Origin on GitHub |
|---|---|---|
| `CORPUS/logs/spark` | Event logs | NVIDIA/spark-rapids-tools, synccomputingcode/spark_log_parser, \
qubole/sparklens, mgarralda/garralda-performance-model |
| `CORPUS/logs/spark-scaling` | Q26, rebuilt as event logs from its real stage and task times | \
eubr-bigsea/OPT_IC |
| `TEZ` | The folder `assignment-1/results` | aparnaSubr/bigdata_cs838 |
| `TPCH` | The folder `spark_env/tpch` | hongzimao/decima-sim |
| `spark-events` | Logs of [our programs](../examples/pyspark/jobs.py), run live where missing | |

The import's rules were chosen with the Spark, Q26, Tez and PySpark runs in view, and with TPC-H at 2, 10, 50
and 100 GB. Only the TPC-H sizes on this page played no part in that.
"""


@dataclass(frozen=True, slots=True)
class Study:
    title: str
    text: str
    cases: list[Case]


def consistency(corpus: Path) -> Study:
    logs = sorted((corpus / "logs").glob("spark*/*"))
    cases = [case for log in logs for case in predict([log], {"itself": log}, log.name)]
    text = "Each log against its own duration. This shows that the import loses nothing. It is no prediction."
    return Study("Spark, at the measured cores", text, cases)


def q26(corpus: Path) -> Study:
    small, large = (
        {log.stem: log for log in sorted((corpus / "logs" / "spark-scaling").glob(f"q26-{cores}-*"))}
        for cores in (16, 52)
    )
    cases = [
        case
        for sources, targets in ((small, large), (large, small))
        for name, log in sources.items()
        for case in predict([log], targets, name)
    ]
    text = "TPC-DS query 26 on YARN clusters of 16 and 52 cores: each run predicts each on the other cluster."
    return Study("Spark Q26, on another cluster", text, cases)


def pyspark(logs: Path) -> Study:
    cases = [
        case
        for program in PYSPARK_PROGRAMS
        for case in predict([_live_log(logs, program, 1)], {"2 cores": _live_log(logs, program, 2)}, program)
    ]
    text = (
        "Local runs on one core predict those on two. These fall short: on two cores the same tasks took\n"
        "longer, probably because the JVM had no spare core left. One run cannot show such contention."
    )
    return Study("PySpark, from one core to two", text, cases)


def _live_log(logs: Path, program: str, cores: int) -> Path:
    folder = logs / f"{program}-{cores}"
    if not folder.exists():
        script = ROOT / "examples" / "pyspark" / "jobs.py"
        command = [sys.executable, script, program, "--cores", str(cores), "--logs", folder]
        subprocess.run(command, check=True, env=os.environ | {"PYSPARK_PYTHON": sys.executable})
    return folder


def tez(results: Path) -> Study:
    cases = []
    for query in TEZ_QUERIES:
        runs = {f"run {n}": results / f"{query}/tez/try_{n}/master/tez-history" for n in range(1, 5)}
        for name, log in runs.items():
            repeats = {other: its_log for other, its_log in runs.items() if other != name}
            cases += predict([log], repeats, f"Q{query}, {name}")
    text = (
        "Five TPC-DS queries on Hive, four runs each: every run predicts its three repeats. All had 16\n"
        "containers and no slow start, so this says nothing of other cluster sizes or of slow start."
    )
    return Study("Tez, from a run to its repeats", text, cases)


def tpch(folder: Path) -> Iterator[Study]:
    cores = {count for sources, target in TPCH_PLANS for count in (*sources, target)}
    queries = [(folder / size, query) for size in TPCH_SIZES for query in TPCH_QUERIES]
    measured = [(data, query) for data, query in queries if was_measured(data, query, cores)]
    for sources, target in TPCH_PLANS:
        cases = [_tpch_case(data, query, sources, target) for data, query in measured]
        yield Study(f"{' and '.join(map(str, sources))} → {target}", "", cases)


def _tpch_case(folder: Path, query: int, sources: Sequence[int], target: int) -> Case:
    with TemporaryDirectory() as scratch:
        *logs, actual = (
            write_log(folder, query, cores, Path(scratch, str(cores))) for cores in (*sources, target)
        )
        (case,) = predict(logs, {str(target): actual}, f"Q{query}, {folder.name.removesuffix('g')} GB")
    return case


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(headings) - text_columns)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (headings, rule, *rows))


def summary(studies: dict[str, Study]) -> str:
    rows = (
        [
            title,
            len(study.cases),
            *median_and_worst([case.error for case in study.cases]),
            *median_and_worst([case.exponential_error for case in study.cases]),
        ]
        for title, study in studies.items()
    )
    return table(["Study", "Cases", "Median error", "Worst", "Exponential: median", "Worst"], rows)


def section(study: Study) -> str:
    headings = ["From", "To", "Cores", "Measured (s)", "Predicted (s)", "Error", "Exponential"]
    rows = (
        [
            case.source,
            case.target,
            case.cores,
            f"{case.measured:.1f}",
            f"{case.predicted:.1f}",
            *_errors(case),
        ]
        for case in study.cases
    )
    return f"## {study.title}\n\n{study.text}\n\n{table(headings, rows, text_columns=2)}"


def tpch_section(studies: Sequence[Study]) -> str:
    text = (
        "Spark task times of each query that was run on 5 to 100 executors. The set has no wall-clock\n"
        "times, so *measured* is a replay of the target run's own tasks. Its short tasks slow down as\n"
        "executors are added, which takes two runs to learn. A heading gives the imported executor counts\n"
        "and the predicted one, and a cell the error, with the exponential one in brackets."
    )
    rows = (
        [cases[0].source, *("{} ({})".format(*_errors(case)) for case in cases)]
        for cases in zip(*(study.cases for study in studies), strict=True)
    )
    headings = ["Query", *(study.title for study in studies)]
    return f"## TPC-H, from one run and from two\n\n{text}\n\n{table(headings, rows)}"


def _errors(case: Case) -> list[str]:
    return [f"{case.error:+z.1f}", f"{case.exponential_error:+z.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Write docs/validation.md. That page describes the folders.")
    for option in ("--corpus", "--tez", "--tpch", "--pyspark-logs"):
        parser.add_argument(option, type=Path, required=True, metavar="DIR")
    folders = parser.parse_args()
    studies = [
        consistency(folders.corpus),
        q26(folders.corpus),
        pyspark(folders.pyspark_logs),
        tez(folders.tez),
    ]
    tpch_studies = list(tpch(folders.tpch))
    overview = summary(
        {study.title: study for study in studies}
        | {f"TPC-H, {study.title} executors": study for study in tpch_studies}
    )
    page = [INTRODUCTION, overview, *map(section, studies), tpch_section(tpch_studies), METHOD]
    (ROOT / "docs" / "validation.md").write_text("\n".join(page), "utf-8")
    print(overview)


if __name__ == "__main__":
    main()
