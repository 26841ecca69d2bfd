from pathlib import Path
from typing import Annotated

from typer import Option

from dicebridge import api
from dicebridge.cli.options import AsJson, ModelOptions, SolverOptions
from dicebridge.cli.result_view import print_result
from dicebridge.cli.terminal import print_json, print_problems, status_line

_USUAL_PERCENTILES = (50, 95, 99)


def run(
    source: ModelOptions,
    solving: SolverOptions,
    percentiles: Annotated[
        bool, Option("--percentiles", help="Add the job time's p50, p95 and p99.")
    ] = False,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Keep the net's files.")
    ] = None,
    annotate: Annotated[
        Path | None, Option(metavar="OUT.uml", help="Write the model with its results. OUT may be MODEL.")
    ] = None,
    dice_files: Annotated[
        Path | None, Option(metavar="DIR", help="Write the files of a run as the DICE Simulator keeps them.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Predict a model's response time, throughput and utilization."""
    if source.model.suffix.lower() != ".uml":  # Most runs need not import what reads DICE's launch files.
        from dicebridge.cli.launch import run_launch
        from dicebridge.eclipse.launch import is_launch

        if is_launch(source.model):
            run_launch(
                source,
                solving,
                percentiles=_USUAL_PERCENTILES if percentiles else (),
                output=output,
                annotate=annotate,
                dice_files=dice_files,
                as_json=as_json,
            )
            return
    with status_line() as progress:
        options = source.options | solving.options
        options |= {"progress": progress, "percentiles": _USUAL_PERCENTILES if percentiles else ()}
        result = api.run(
            source.model,
            source.variables,
            variables_file=source.variables_file,
            scenario=source.scenario,
            output=output,
            annotate=annotate,
            dice_files=dice_files,
            **options,
        )
    print_problems("warning", result.warnings)
    if as_json:
        print_json(result.as_dict())
    else:
        print_result(result)
