from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.job_options import job_options

if TYPE_CHECKING:
    from matchreel.options import Options


@click.command("evaluate")
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--model", type=click.Path(path_type=Path), help="A model made by `matchreel train`.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="evaluation",
    show_default=True,
    help="The folder for report.json and recall.png.",
)
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Score N matches, drawn by the seed.")
@click.option(
    "--zero-shot-sample",
    type=click.IntRange(0),
    metavar="N",
    help="Matches for the slow zero-shot baseline; 0 for none. Default: 1, or all if the detector runs it.",
)
@click.option("--live", is_flag=True, help="Also replay each recording as a stream, and score the delays.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For the samples and intervals. Default: 0.")
@click.option(
    "--highlight",
    "highlights",
    multiple=True,
    metavar="NAME",
    help="Count this label or folder as a highlight, and not the usual ones. May be repeated.",
)
@click.option(
    "--transcripts",
    metavar="NAME",
    help="In SoccerNet's layout, read 1_asr_NAME.json for 1_asr.json: `original` is the language spoken.",
)
@job_options
def command(data: Path, out: Path, options: Options, **choices: Any) -> None:
    """Score the detector against labelled data, beside the baselines.

    DATA has any layout that `matchreel train` takes. SoccerNet's implies --sport football.
    """
    from matchreel.evaluation.evaluate import evaluate
    from matchreel.evaluation.report import check_report_folder
    from matchreel_cli.display import console
    from matchreel_cli.evaluation_display import print_report
    from matchreel_cli.training_display import task_bars

    check_report_folder(out)
    with task_bars() as on_task:
        report = evaluate(data, options, on_task=on_task, **choices)
    print_report(report)
    report.save(out)
    console.print(f"Wrote the report to {out}", soft_wrap=True)
