"""The options that several commands share, declared once as groups."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dicebridge.cli.terminal import print_problems
from dicebridge.errors import DicebridgeError
from dicebridge.rules import TaskTimes, TezScheduling
from dicebridge.settings import Options
from dicebridge.solvers.interface import SolverName, SolverSettings
from dicebridge.variables import split_assignments

_DEFAULTS = SolverSettings()

AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[Path, Argument(metavar="MODEL", help="A Papyrus model.", show_default=False)]
    assignments: Annotated[
        list[str] | None, Option("-D", metavar="NAME=VALUE", help="Give a variable a value. Repeatable.")
    ] = None
    variables_file: Annotated[
        Path | None, Option("--vars", metavar="FILE", help="Values from TOML, or from DICE's variables.xmi.")
    ] = None
    scenario: Annotated[str | None, Option(metavar="NAME", help="The activity, where there are several.")] = (
        None
    )
    task_times: Annotated[
        str,
        Option(
            metavar="SHAPE",
            help="For steps that give only a mean: exponential, deterministic, erlang, erlang:K or dice.",
        ),
    ] = str(TaskTimes())
    tez_scheduling: Annotated[
        TezScheduling, Option(help="Release Tez tasks as Tez does, or only when all sources have ended.")
    ] = TezScheduling.RUNTIME

    @property
    def variables(self) -> dict[str, str]:
        return split_assignments(self.assignments or ())

    @property
    def options(self) -> Options:
        return {"task_times": self.task_times, "tez_scheduling": self.tez_scheduling}


@dataclass(frozen=True)
class SolverOptions:
    solver: Annotated[SolverName, Option(help="auto takes the quicker of exact and simulate.")] = (
        _DEFAULTS.solver
    )
    accuracy: Annotated[
        float, Option(metavar="PERCENT", help="Simulate until each interval is this narrow on each side.")
    ] = _DEFAULTS.accuracy
    confidence: Annotated[float, Option(metavar="PERCENT", help="The level of the intervals.")] = (
        _DEFAULTS.confidence
    )
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = _DEFAULTS.seed
    timeout: Annotated[float, Option(metavar="SECONDS", help="Give up on a solve after this long.")] = (
        _DEFAULTS.timeout
    )
    greatspn: Annotated[
        str | None, Option(metavar="DIR", help="Where GreatSPN is: a folder, or ssh://user@host/folder.")
    ] = None

    @property
    def options(self) -> Options:
        return {
            "solver": self.solver,
            "accuracy": self.accuracy,
            "confidence": self.confidence,
            "seed": self.seed,
            "timeout": self.timeout,
            "greatspn": self.greatspn,
        }


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Adapt a function to Typer: spread each group into its options, and report errors plainly."""
    parameters = inspect.signature(function).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in parameters.items() if is_dataclass(each.annotation)
    }
    spread = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for member in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    @wraps(function)
    def command(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{member.name: values.pop(member.name) for member in fields(group)})
        try:
            function(**values)
        except DicebridgeError as error:
            print_problems("error", error.problems)
            raise typer.Exit(error.exit_status) from None

    vars(command)["__signature__"] = inspect.Signature(spread)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return command
