"""What a second core gives a sweep, and how time and memory grow from 1,000 configurations to 10,000.

python -m benchmarks.sweep_scaling

The gain from the second core is in elapsed time, so it needs an idle machine.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from tests.support.environment import EXAMPLES

# Both cover the same ranges, so that the average configuration is as hard.
THOUSAND = ("-D", "cores=6:42:4", "-D", "tasks=100:793:7")
TEN_THOUSAND = (*THOUSAND, "-D", "listTime=255:345:10")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # With those of the workers.
    megabytes: float  # At the peak of the largest process.


def sweep_primes(*arguments: str) -> Cost:
    """The whole process of one command."""
    with TemporaryDirectory() as folder:
        output = Path(folder, "sweep.csv")
        command = [
            sys.executable,
            "-m",
            "dicebridge",
            "sweep",
            EXAMPLES / "primes.uml",
            "-o",
            output,
            *arguments,
        ]
        started = perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = perf_counter() - started
        if status or not output.exists():
            raise SystemExit(f"The sweep {' '.join(arguments)} failed.")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def main() -> None:
    sweep_primes("-D", "tasks=10,800")  # Compiles the solvers.
    costs = {
        "1,000 on one core": sweep_primes(*THOUSAND, "--jobs", "1"),
        "10,000 on one core": sweep_primes(*TEN_THOUSAND, "--jobs", "1"),
        "10,000 on two cores": sweep_primes(*TEN_THOUSAND, "--jobs", "2"),
    }
    print("| Configurations | Elapsed (s) | CPU (s) | Peak memory (MB) |\n|---|--:|--:|--:|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.megabytes:.0f} |")
    small, large, shared = costs.values()
    print(
        f"\nTen times the configurations take {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU time."
    )
    print(f"Two cores are {large.seconds / shared.seconds:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
