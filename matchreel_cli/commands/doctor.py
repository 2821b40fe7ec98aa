import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec

import click

_FRAMEWORKS = ("torch", "transformers", "faster_whisper", "tensorflow", "sklearn")
_LOW_DISK_BYTES = 5 * 10**9

_Finding = tuple[str, str, str]
"""A mark (ok, note or FAIL), what was checked, and what was found."""


@click.command("doctor")
def command() -> None:
    """Check this machine and, if one is set up, the service. Exits with 1 if something needs fixing."""
    findings = [*_machine(), *_service()]
    for mark, name, detail in findings:
        click.echo(f"{mark:5} {name:12} {detail}".rstrip())
    sys.exit(any(mark == "FAIL" for mark, _, _ in findings))


def _machine() -> Iterator[_Finding]:
    from matchreel.models.catalog import damaged_weights, missing_weights
    from matchreel.settings import get_settings

    if absent := [name for name in _FRAMEWORKS if not find_spec(name)]:
        yield "note", "frameworks", f"no {', '.join(absent)}: detection needs the [detect] extra"
        return
    yield "ok", "frameworks", ""
    for program in ("ffmpeg", "ffprobe"):
        path = shutil.which(program)
        yield ("ok", program, path) if path else ("FAIL", program, "not on PATH: install ffmpeg")
    yield from _card()
    model_dir, damaged = get_settings().model_dir.resolve(), damaged_weights()
    for name, problem in damaged.items():
        yield (
            "FAIL",
            "models",
            f"{model_dir / name} is damaged ({problem}): run `matchreel models pull`, or delete it",
        )
    if missing := [
        name for queue in ("cpu", "gpu") for name in missing_weights(queue) if name not in damaged
    ]:
        yield "note", "models", f"{model_dir} lacks {', '.join(missing)}: run `matchreel models pull`"
    elif not damaged:
        yield "ok", "models", str(model_dir)
    free = shutil.disk_usage(next(path for path in (model_dir, *model_dir.parents) if path.exists())).free
    yield "ok" if free > _LOW_DISK_BYTES else "note", "disk", f"{free / 10**9:.0f} GB free for models"


def _card() -> Iterator[_Finding]:
    from matchreel.models import devices
    from matchreel.settings import get_settings

    wanted = get_settings().device
    if wanted == "cpu":
        yield "ok", "gpu", "not used: MATCHREEL_DEVICE is cpu"
        return
    obstacle = devices.why_whisper_cannot_use_cuda()
    if obstacle == devices.NO_CARD:
        yield "FAIL" if wanted == "cuda" else "ok", "gpu", obstacle
        return
    for framework, found in (("Whisper", obstacle), ("torch", devices.why_torch_cannot_use_cuda())):
        if found is None:
            yield "ok", "gpu", f"{framework} runs on the card"
        else:
            yield "FAIL" if wanted == "cuda" else "note", "gpu", f"{framework} cannot use the card: {found}"


def _service() -> Iterator[_Finding]:
    from matchreel.errors import MissingProgram

    if not find_spec("celery"):
        yield "note", "service", "not installed: it needs the [api], [worker] or [all] extra"
        return
    from matchreel_local.servers import postgres_folder, redis_program
    from matchreel_store.health import readiness
    from matchreel_store.settings import service_settings

    if service_settings().database_url:
        for name, finding in readiness().checks.items():
            yield (
                ("ok", name, "")
                if finding == "ok"
                else ("note" if name == "weights" else "FAIL", name, finding)
            )
        return
    yield "note", "service", "none is running here, and MATCHREEL_DATABASE_URL is not set"
    for name, find in (("postgres", postgres_folder), ("redis", redis_program)):
        try:
            yield "ok", name, str(find())
        except MissingProgram as error:
            yield "note", name, f"`matchreel serve` needs it. {error}"
