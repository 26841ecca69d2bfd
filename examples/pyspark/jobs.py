"""Four small Spark programs that leave an event log for `dicebridge import`.

python examples/pyspark/jobs.py primes --cores 1 --logs spark-events
"""

import argparse
import random
from math import isqrt
from operator import add
from pathlib import Path

from pyspark import SparkConf, SparkContext

PARTITIONS = 24


def pi(spark: SparkContext, scale: float) -> float:
    """Estimate pi by throwing darts at a square: equal tasks, no shuffle."""
    darts_per_partition = int(2_000_000 * scale)

    def hits(seed: int) -> int:
        draw = random.Random(seed).random
        return sum(draw() ** 2 + draw() ** 2 <= 1 for _ in range(darts_per_partition))

    total = spark.parallelize(range(PARTITIONS), PARTITIONS).map(hits).reduce(add)
    return 4 * total / (darts_per_partition * PARTITIONS)


def primes(spark: SparkContext, scale: float) -> int:
    """Count primes by subtracting all multiples from the numbers: skewed tasks and two shuffles."""
    limit = int(1_000_000 * scale)
    factors = spark.range(2, isqrt(limit) + 1, numSlices=4).repartition(8)
    multiples = factors.flatMap(lambda factor: range(factor * factor, limit, factor))
    return spark.range(2, limit, numSlices=4).subtract(multiples, 12).count()


def count(spark: SparkContext, scale: float) -> list[int]:
    """Count the numbers that hold each of three digits: several jobs in a row."""
    texts = spark.range(int(12_000_000 * scale), numSlices=PARTITIONS).map(str)
    return [texts.filter(lambda text, digit=digit: digit in text).count() for digit in "137"]


def aggregate(spark: SparkContext, scale: float) -> float:
    """Find the largest of the mean values per key: aggregateByKey over one shuffle."""
    pairs = spark.range(int(12_000_000 * scale), numSlices=PARTITIONS).map(lambda n: (n % 20_011, n))
    totals = pairs.aggregateByKey(
        (0, 0),
        lambda total, value: (total[0] + value, total[1] + 1),
        lambda left, right: (left[0] + right[0], left[1] + right[1]),
        numPartitions=8,
    )
    return totals.map(lambda entry: entry[1][0] / entry[1][1]).max()


PROGRAMS = {program.__name__: program for program in (pi, primes, count, aggregate)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a small Spark program and keep its event log.")
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the amount of data")
    parser.add_argument("--logs", type=Path, default=Path("spark-events"), help="folder for the event log")
    arguments = parser.parse_args()
    arguments.logs.mkdir(parents=True, exist_ok=True)
    settings = {
        "spark.master": f"local[{arguments.cores}]",
        "spark.app.name": arguments.program,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(arguments.logs.resolve()),
    }
    with SparkContext(conf=SparkConf().setAll(list(settings.items()))) as spark:
        print(PROGRAMS[arguments.program](spark, arguments.scale))


if __name__ == "__main__":
    main()
