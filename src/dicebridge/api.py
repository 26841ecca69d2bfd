"""The functions that the commands are made of."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Unpack

from dicebridge import writeback
from dicebridge.analysis import Analysis
from dicebridge.artefacts import Artefacts, write_artefacts
from dicebridge.checking import CheckReport, check_scenario
from dicebridge.metrics import Result
from dicebridge.rules import rule_sets
from dicebridge.settings import Options, Settings
from dicebridge.uml import Scenario, find_scenario, read_model
from dicebridge.variables import GivenValue, Variables

FilePath = str | PathLike[str]
ModelSource = FilePath | Scenario
GivenValues = Mapping[str, GivenValue]


def load(model: ModelSource, scenario: str | None = None) -> Scenario:
    """Read a model once, to run it many times. Name the scenario if it has several."""
    if isinstance(model, Scenario):
        return model if scenario is None else find_scenario(model.model, scenario, rule_sets())
    return find_scenario(read_model(Path(model)), scenario, rule_sets())


def run(
    model: ModelSource,
    variables: GivenValues | None = None,
    *,
    variables_file: FilePath | None = None,
    scenario: str | None = None,
    output: FilePath | None = None,
    annotate: FilePath | None = None,
    dice_files: FilePath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Solve a model. `output` is a folder for the net's files; `annotate` gets the model with its results."""
    analysis = Analysis.of(*prepare(model, variables, variables_file, scenario), Settings.of(**options))
    if annotate:
        writeback.check_output(analysis.scenario, Path(annotate))
    if output:
        write_artefacts(analysis, Path(output))
    result = analysis.solve()
    if annotate:
        writeback.annotate(analysis.scenario, analysis.plan.requests, result, Path(annotate))
    if dice_files:
        from dicebridge.eclipse.run_files import write_run_files

        write_run_files(analysis, result, Path(dice_files))
    return result


def transform(
    model: ModelSource,
    output: FilePath,
    variables: GivenValues | None = None,
    *,
    variables_file: FilePath | None = None,
    scenario: str | None = None,
    **options: Unpack[Options],
) -> Artefacts:
    """Write the model's net and trace into the folder `output`, and solve nothing."""
    analysis = Analysis.of(*prepare(model, variables, variables_file, scenario), Settings.of(**options))
    return write_artefacts(analysis, Path(output))


def check(
    model: ModelSource,
    variables: GivenValues | None = None,
    *,
    variables_file: FilePath | None = None,
    scenario: str | None = None,
    **options: Unpack[Options],
) -> CheckReport:
    """List the model's problems, variables and task counts. Only an unreadable model raises."""
    return check_scenario(*prepare(model, variables, variables_file, scenario), Settings.of(**options))


def prepare(
    model: ModelSource, variables: GivenValues | None, variables_file: FilePath | None, scenario: str | None
) -> tuple[Scenario, Variables]:
    """The arguments that the public functions share, read and checked."""
    loaded = load(model, scenario)
    return loaded, Variables.of(loaded, variables or {}, Path(variables_file) if variables_file else None)
