import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.models.files import BUILT_IN, MAX_BUNDLE_BYTES, Bundle, Models
from matchreel.models.trees import Trees

CARD = {"name": "club", "version": "1", "data": "ours", "terms": "ours"}
MODEL = Bundle.of({"audio_gb.safetensors": b"own"}, name="club", data="ours", terms="ours")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_a_users_parts_stand_in_for_the_built_in_ones_and_no_others(tmp_path):
    MODEL.save(tmp_path / "club.zip")
    own, built_in = Models(tmp_path / "club.zip"), Models()
    assert own.label == f"club@{MODEL.card.version}"
    assert own.read("audio_gb.safetensors") == b"own"
    assert own.digest("audio_gb") != built_in.digest("audio_gb")
    assert own.digest("audio_cnn") == built_in.digest("audio_cnn")


def test_a_model_written_again_is_read_again(tmp_path):
    for content in (b"first", b"the second"):
        replace(MODEL, parts={"fusion.json": content}).save(tmp_path / "club.zip")
        assert Models(tmp_path / "club.zip").read("fusion.json") == content


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"fusion.json": "{}"}, "no card.json"),
        ({"card.json": "{}"}, "faulty card"),
        ({"card.json": json.dumps(CARD | {"format": 2})}, "later release"),
        ({"card.json": json.dumps(CARD), "model.pkl": ""}, "only JSON and safetensors"),
        ({"card.json": json.dumps(CARD), "../up.json": ""}, "only JSON and safetensors"),
    ],
)
def test_a_faulty_model_is_refused_with_its_cause(files, cause):
    with pytest.raises(InvalidInput, match=cause):
        Bundle.from_bytes(zipped(files))


def test_a_small_file_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(LimitExceeded, match="unpacks"):
        Bundle.from_bytes(zipped({"card.json": json.dumps(CARD), "a.json": bytes(MAX_BUNDLE_BYTES)}))


@given(st.integers(0, len(MODEL.to_bytes()) - 1), st.integers(0, 255))
def test_a_damaged_byte_is_refused_or_changes_no_content(place, byte):
    content = bytearray(MODEL.to_bytes())
    content[place] = byte
    try:
        opened = Bundle.from_bytes(bytes(content))
    except InvalidInput:
        return
    assert opened.card == MODEL.card
    assert opened.parts.items() <= MODEL.parts.items()


def test_built_in_models_have_cards_and_fit_the_package():
    cards = Models().cards()
    assert len(cards) == len(
        {part.parent for kind in ("safetensors", "json") for part in BUILT_IN.rglob(f"*.{kind}")}
    )
    assert all(card.data and card.terms for card in cards)
    assert "proxy" in Models().cards("video_cnn")[0].data
    assert sum(file.stat().st_size for file in BUILT_IN.rglob("*")) < 40e6


@pytest.mark.parametrize("classes", [2, 3])
def test_stored_trees_predict_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    rows = random.normal(size=(400, 5))
    targets = ((rows[:, 0] * rows[:, 1] > 0) + (rows[:, 2] > 1) * 1) % classes
    rows[random.random(rows.shape) < 0.1] = np.nan
    fitted = HistGradientBoostingClassifier(max_iter=8).fit(rows, targets)
    stored = Trees.from_bytes(Trees.from_fitted(fitted).to_bytes())
    assert stored.raw(rows).squeeze() == pytest.approx(fitted.decision_function(rows), abs=1e-5)


@pytest.mark.parametrize("field", ["roots", "children", "feature"])
@pytest.mark.parametrize("shift", [-(10**6), 10**6])
def test_trees_that_point_outside_themselves_are_refused(field, shift):
    trees = Trees.from_bytes(Models().read("audio_gb.safetensors"))
    damaged = replace(trees, **{field: getattr(trees, field) + shift}).to_bytes()
    with pytest.raises(InvalidInput, match="damaged"):
        Trees.from_bytes(damaged).raw(np.zeros((1, 5)))
