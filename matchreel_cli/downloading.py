"""Waits for a job's outputs, and saves them under the names that `detect`, `reel` and `export` give."""

from pathlib import Path, PurePath
from typing import Any

import click

from matchreel.core.files import replacing, replacing_files, set_aside
from matchreel.errors import NothingToShow
from matchreel.exports import FORMATS
from matchreel.exports.result_folders import read_origin, unused_reel
from matchreel.render.cuts import CLIPS_LISTING, CUTS_SUFFIX, CutList
from matchreel_cli.client import Client
from matchreel_cli.display import console, progress_bars
from matchreel_cli.publishing import note_set_aside

Render = dict[str, Any]


def collect_outputs(client: Client, job: dict[str, Any], folder: Path | None) -> None:
    """Into the result's `folder`, if there is one. One that fails does not cost the others."""
    saver, failures = _Saver(client, folder) if folder else None, []
    # A reel's export is ordered only when the reel ends.
    for place in sorted(range(len(job["outputs"])), key=lambda at: job["outputs"][at]["kind"] == "export"):
        output = client.call("GET", f"/jobs/{job['id']}")["outputs"][place]
        if output["state"] == "canceled":
            failures.append(f"the {output['kind']} was deleted")
        elif error := (render := _finished(client, output["render_id"]))["error"]:
            if error["code"] == NothingToShow.code:  # As with `detect`, a quiet match is no fault.
                console.print(f"No {render['kind']}: {error['message']}")
            else:
                failures.append(f"the {render['kind']} failed: {error['message']} ({error['code']})")
        else:
            made = saver.save(render) if saver else f"GET /v1/renders/{render['id']}"
            console.print(f"{render['kind'].capitalize()}: {made}", soft_wrap=True)
    if failures:
        raise click.ClickException("; ".join(failures))


def _finished(client: Client, render_id: str) -> Render:
    with progress_bars() as bars:
        bar = bars.add_task("queued", total=100)
        for render in client.poll(f"/renders/{render_id}"):
            bars.update(bar, description=render["kind"], completed=render["percent"])
    return render


class _Saver:
    """The service's names for files never reach the disk: only their endings do."""

    def __init__(self, client: Client, folder: Path) -> None:
        origin = read_origin(folder)
        self._client, self._folder = client, folder
        self._inputs, self._recording = (origin.inputs, origin.fingerprint) if origin else ([], None)
        self._reels: dict[str, Path] = {}
        self._written: set[Path] = set()

    def save(self, render: Render) -> Path:
        match render["kind"]:
            case "reel":
                return self._reel(render)
            case "clips":
                return self._clips(render)
            case "export":
                reel = self._reels.get(render["options"]["reel_id"])
                stem = reel.stem if reel else "highlights"
                return self._file(render, 0, self._own(stem, FORMATS[render["options"]["format"]]))
        folder = self._own(render["kind"])
        for place, file in enumerate(render["files"]):
            self._file(render, place, folder / f"{file['highlight'] or 1:02}{_ending(file)}")
        return folder

    def _reel(self, render: Render) -> Path:
        with unused_reel(self._folder) as reel:
            files = enumerate(render["files"])
            paths = [self._file(render, place, reel.with_suffix(_ending(file))) for place, file in files]
            CutList(cuts=render["cuts"], recording=self._recording).write(reel.with_suffix(CUTS_SUFFIX))
        self._reels[render["id"]] = reel
        return paths[0]

    def _clips(self, render: Render) -> Path:
        folder, listing = self._own("clips"), CutList(cuts=render["cuts"], recording=self._recording)
        # A clip's files share their name but for its ending, and come in the order of the cuts.
        names = [PurePath(file["name"]).stem for file in render["files"]]
        stems = dict(zip(dict.fromkeys(names), (cut.clip_stem for cut in listing.cuts), strict=True))
        paths = [
            folder / (stems[name] + _ending(file)) for name, file in zip(names, render["files"], strict=True)
        ]
        earlier = CutList.of_clips(folder).clip_files(folder)
        with replacing_files(folder, inputs=self._inputs) as drafts:
            for place, path in enumerate(paths):
                self._client.download(render, place, drafts / path.name)
            listing.write(drafts / CLIPS_LISTING)
            if others := set(filter(Path.exists, paths)) - earlier - set(self._inputs):
                note_set_aside(set_aside(folder, others))
        for path in earlier - set(paths) - set(self._inputs):
            path.unlink()
        return folder

    def _own(self, stem: str, ending: str = "") -> Path:
        """A place that no other output of this job has taken."""
        path, number = self._folder / f"{stem}{ending}", 1
        while path in self._written:
            path = self._folder / f"{stem}-{(number := number + 1)}{ending}"
        self._written.add(path)
        return path

    def _file(self, render: Render, place: int, path: Path) -> Path:
        with replacing(path, inputs=self._inputs) as draft:
            self._client.download(render, place, draft)
        return path


def _ending(file: dict[str, Any]) -> str:
    return PurePath(file["name"]).suffix
