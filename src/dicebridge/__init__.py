"""Predict how long a Spark or Tez job takes, and on how many cores."""

from importlib import import_module
from typing import TYPE_CHECKING

from dicebridge.api import check, import_logs, load, run, transform
from dicebridge.checking import CheckReport
from dicebridge.errors import DicebridgeError, InputError, SolverError
from dicebridge.metrics import Metric, Result, Status, StepMetrics, Verdict

if TYPE_CHECKING:
    from dicebridge.explore.sizing import Sizing
    from dicebridge.explore.study import Row
    from dicebridge.explore.sweeps import Sweep
    from dicebridge.exploring import size, sweep
    from dicebridge.launches import run_launch
    from dicebridge.nets import convert, solve_net, solve_traced

__all__ = [
    "CheckReport",
    "DicebridgeError",
    "InputError",
    "Metric",
    "Result",
    "Row",
    "Sizing",
    "SolverError",
    "Status",
    "StepMetrics",
    "Sweep",
    "Verdict",
    "check",
    "convert",
    "import_logs",
    "load",
    "run",
    "run_launch",
    "size",
    "solve_net",
    "solve_traced",
    "sweep",
    "transform",
]

# These are imported when they are first used, which keeps `import dicebridge` quick.
_HOMES = {
    "Row": "explore.study",
    "Sizing": "explore.sizing",
    "Sweep": "explore.sweeps",
    "convert": "nets",
    "run_launch": "launches",
    "size": "exploring",
    "solve_net": "nets",
    "solve_traced": "nets",
    "sweep": "exploring",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # So that a type checker still reports a misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'dicebridge' has no attribute '{name}'")
        return getattr(import_module(f"dicebridge.{_HOMES[name]}"), name)
