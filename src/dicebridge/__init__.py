"""Predict how long a Spark or Tez job takes, and on how many cores."""

from dicebridge.api import check, load, run, transform
from dicebridge.checking import CheckReport
from dicebridge.errors import DicebridgeError, InputError, SolverError
from dicebridge.metrics import Metric, Result, StepMetrics

__all__ = [
    "CheckReport",
    "DicebridgeError",
    "InputError",
    "Metric",
    "Result",
    "SolverError",
    "StepMetrics",
    "check",
    "load",
    "run",
    "transform",
]
