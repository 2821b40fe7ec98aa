"""What matchreel makes of the machine that it runs on: its cores, its card and its weights."""

import os
import shutil
from types import SimpleNamespace

import ctranslate2
import pytest
import torch
from click.testing import CliRunner

from matchreel.errors import WeightsUnavailable
from matchreel.models import catalog, devices, hub, integrity
from matchreel.settings import usable_cores
from matchreel_cli.main import main

V1 = "cpu,cpuacct/cpu.cfs"


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/pod/worker", {"pod/cpu.max": "250000 100000", "pod/worker/cpu.max": "max 100000"}, 3),
        (
            "4:memory:/a\n3:cpu,cpuacct:/docker/a",
            {f"{V1}_quota_us": "400000", f"{V1}_period_us": "100000"},
            4,
        ),
        ("3:cpu,cpuacct:/", {f"{V1}_quota_us": "-1", f"{V1}_period_us": "100000"}, 64),
    ],
)
def test_a_cpu_quota_limits_the_cores(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    tree = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == cores


def doctor():
    outcome = CliRunner().invoke(main, ["doctor"])
    return outcome.exit_code, outcome.stdout


@pytest.fixture
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHREEL_MODEL_DIR", str(tmp_path))
    monkeypatch.setenv("MATCHREEL_DATA_DIR", str(tmp_path))


def no_cublas():
    raise OSError("libcublas.so.12: cannot open shared object file")


def cublas(status):
    return lambda: SimpleNamespace(cublasCreate_v2=lambda _: status, cublasDestroy_v2=lambda _: 0)


@pytest.mark.parametrize(
    ("load_cublas", "reason"),
    [(no_cublas, "nvidia-cublas-cu12"), (cublas(3), "does not start"), (cublas(0), "too old")],
)
def test_a_card_that_is_seen_but_cannot_be_used(own_folders, monkeypatch, caplog, load_cublas, reason):
    """Staged: the frameworks are told that there is a card."""
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float32"})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(devices, "has_card", lambda: True)
    monkeypatch.setattr(devices, "_load_cublas", load_cublas)
    choose = devices.whisper_device.__wrapped__

    monkeypatch.setenv("MATCHREEL_DEVICE", "auto")
    assert choose() == "cpu" and reason in caplog.text
    assert reason in doctor()[1] and "torch cannot use the card" in doctor()[1]

    monkeypatch.setenv("MATCHREEL_DEVICE", "cuda")
    with pytest.raises(devices.DeviceUnavailable, match=reason):
        choose()
    assert doctor()[0] == 1


@pytest.fixture(scope="module")
def originals():
    return {
        "whisper-tiny": catalog.whisper_folder("tiny"),
        "resnet18.a1_in1k": hub.hub_folder(catalog.BACKBONE),
    }


def cut(share):
    return lambda path: os.truncate(path, int(path.stat().st_size * share))


def flip_a_byte(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        byte = file.read(1)[0]
        file.seek(-1, os.SEEK_CUR)
        file.write(bytes([byte ^ 1]))


def offline(*_):
    raise ConnectionError("no network")


@pytest.mark.parametrize(
    ("name", "file", "damage"),
    [
        ("whisper-tiny", "model.bin", cut(0.5)),
        ("whisper-tiny", "model.bin", cut(0.9999999)),
        ("whisper-tiny", "model.bin", cut(0)),
        ("whisper-tiny", "tokenizer.json", cut(0.9)),
        ("whisper-tiny", "vocabulary.json", os.unlink),
        ("resnet18.a1_in1k", "model.safetensors", cut(0.99)),
        ("resnet18.a1_in1k", "model.safetensors", flip_a_byte),
    ],
)
def test_damage_is_found_in_weights_that_have_no_checksums(
    originals, own_folders, tmp_path, monkeypatch, name, file, damage
):
    shutil.copytree(originals[name], tmp_path / name, ignore=shutil.ignore_patterns("SHA256SUMS"))
    assert catalog.damaged_weights() == {}
    damage(tmp_path / name / file)
    code, said = doctor()
    assert code == 1 and f"{name} is damaged ({file.partition('.')[0]}" in said

    monkeypatch.setattr(hub, "download_repository", offline)
    monkeypatch.setattr(hub, "download_url", offline)
    pulled = CliRunner().invoke(main, ["models", "pull", "--whisper=tiny"])
    assert pulled.exit_code == 1 and f"{name} is damaged" in pulled.stderr


def test_a_changed_byte_of_whisper_is_found_by_its_checksums(originals, own_folders, tmp_path):
    folder = shutil.copytree(originals["whisper-tiny"], tmp_path / "whisper-tiny")
    integrity.write_checksums(folder)
    assert catalog.damaged_weights() == {}
    flip_a_byte(folder / "model.bin")
    assert catalog.damaged_weights() == {"whisper-tiny": "model.bin does not have the expected SHA-256"}


def test_damaged_weights_are_fetched_again_when_a_job_needs_them(
    originals, own_folders, tmp_path, monkeypatch
):
    original = originals["resnet18.a1_in1k"]
    folder = shutil.copytree(original, tmp_path / original.name)
    cut(0.5)(folder / "model.safetensors")
    assert folder.name in catalog.missing_weights("gpu")
    monkeypatch.setattr(hub, "download_repository", offline)
    with pytest.raises(WeightsUnavailable, match="is damaged"):
        hub.hub_folder(catalog.BACKBONE)

    monkeypatch.setattr(hub, "download_repository", lambda _, draft: shutil.copytree(original, draft))
    assert hub.hub_folder(catalog.BACKBONE) == folder and (folder / "SHA256SUMS").exists()
    assert catalog.damaged_weights() == {} and not list(tmp_path.glob(".draft*"))
