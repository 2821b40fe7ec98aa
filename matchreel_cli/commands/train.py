from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.job_options import job_options

if TYPE_CHECKING:
    from matchreel.options import Options

_PATH = click.Path(path_type=Path)


@click.command("train")
@click.argument("data", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="MODEL", help="The model file to write.")
@click.option(
    "--highlight",
    "highlights",
    multiple=True,
    metavar="NAME",
    help="A label or folder that counts as a highlight, in place of the usual ones. May be repeated.",
)
@click.option(
    "--hold-out",
    type=int,
    metavar="N",
    help="Matches to keep for the figures; 0 for none. Default: the data's own split, or a fifth.",
)
@click.option("--model", type=_PATH, help="A model of yours to build on.")
@click.option(
    "--background",
    multiple=True,
    type=_PATH,
    metavar="FILE",
    help="Sound that is never a highlight, such as chants. May be repeated.",
)
@click.option("--seed", type=int, help="Default: 0.")
@click.option("--credit", metavar="TEXT", help="Where the data is from, for the card.")
@click.option("--terms", metavar="TEXT", help="The data's terms of use, for the card.")
@click.option(
    "--classifier", type=click.Choice(["boosting", "mlp"]), help="For Costa's recipes. Default: boosting."
)
@click.option(
    "--rule",
    type=click.Choice(["simple", "otsu", "mean-plus-deviation", "rms"]),
    help="Costa's threshold. Default: simple.",
)
@click.option("--scale", type=float, help="Multiplies Costa's threshold. Default: the paper's.")
@job_options
def command(data: Path, out: Path, options: Options, **choices: Any) -> None:
    """Fit a model to your own labelled data.

    DATA is SoccerNet's layout, recordings each beside a CSV of the same name, clips in folders
    named `highlight` and `other`, or a commentary script. Use the model with
    `matchreel detect --model MODEL`.
    """
    from matchreel.datasets.labelled import Dataset
    from matchreel.training.plan import Plan
    from matchreel.training.train import read_data, train
    from matchreel_cli.display import console
    from matchreel_cli.training_display import print_card, task_bars

    plan = Plan(**{name: value for name, value in choices.items() if value is not None})
    dataset = read_data(data, plan)
    for note in dataset.notes if isinstance(dataset, Dataset) else ():
        console.print(note, style="yellow", soft_wrap=True)
    with task_bars() as on_task:
        bundle = train(dataset, out, options, plan, on_task)
    print_card(bundle, out)
