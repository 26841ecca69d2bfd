"""Runs one tiny job for each codec, in one JVM. Each task takes two cores, and one task fails once."""

import sys
import time
from operator import add
from pathlib import Path

from pyspark import SparkConf, SparkContext, TaskContext


def slow_pair(number):
    if number == 0 and TaskContext.get().attemptNumber() == 0:
        raise RuntimeError("the first attempt fails on purpose")
    time.sleep(0.3)
    return number % 2, number


for codec in ("zstd", "lz4", "snappy"):
    folder = Path(sys.argv[1], codec)
    folder.mkdir()
    settings = {
        "spark.master": "local[4,2]",
        "spark.app.name": codec,
        "spark.task.cpus": "2",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(folder),
        "spark.eventLog.compress": "true",
        "spark.eventLog.compression.codec": codec,
    }
    with SparkContext(conf=SparkConf().setAll(settings.items())) as spark:
        sums = spark.parallelize(range(4), 4).map(slow_pair).reduceByKey(add, 2).collectAsMap()
        assert sums == {0: 2, 1: 4}
