import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from matchreel.datasets.soccernet import read_soccernet
from matchreel.errors import InvalidInput
from matchreel.models.commentary.curves import ANY_HIGHLIGHT, NEAR
from matchreel.models.commentary.ensemble import Ensemble
from matchreel.models.commentary.model import CommentaryModel
from matchreel.models.commentary.network import BIN_S
from matchreel.models.commentary.words import Words
from matchreel.models.files import Bundle, Models
from matchreel.training.commentary.alignment import translation_shares
from matchreel.training.commentary.corpus import Corpus
from matchreel.training.commentary.fitting import fit_commentary
from matchreel.training.commentary.network import train_network
from tests.football.staging import GOAL, commentary, write_game


@pytest.fixture(scope="module")
def halves(data):
    return read_soccernet(data / "soccernet" / "train" / "england_epl")[:20:2]


@pytest.fixture(scope="module")
def corpus(halves):
    return Corpus.read(halves)


def test_a_short_fit_gives_a_model_that_loads(halves):
    progress = []
    parts, figures = fit_commentary(halves, passes=0.3, on_progress=progress.append)
    assert progress == sorted(progress)
    assert figures["as transcribed"]["coverage"] > 0
    model = CommentaryModel.load(Models(Bundle.of(parts, name="short", data="", terms="")))
    assert model.parts().items() <= parts.items()


def test_a_network_learns_what_carries_over_to_other_matches(corpus):
    weights = train_network(
        corpus.transcripts[3:], corpus.vectors, corpus.add_noise, passes=16, seed=0, on_progress=id
    )
    network = Ensemble.of(corpus.vectors, [weights])
    unseen = corpus.transcripts[:3]
    found = np.concatenate([network.curves(it.words, len(it.targets) * BIN_S)[::BIN_S] for it in unseen])
    wanted = np.concatenate([it.targets for it in unseen])
    columns = [NEAR[kind] for kind in (ANY_HIGHLIGHT, "Corner", "Foul")]
    assert roc_auc_score(wanted[:, columns], found[:, columns]) > 0.6


def test_training_follows_the_seed(corpus):
    first, again, other = (
        train_network(
            corpus.transcripts, corpus.vectors, corpus.add_noise, passes=0.3, seed=seed, on_progress=id
        )
        for seed in (0, 0, 1)
    )
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["gather.weight"], other["gather.weight"])


def test_a_word_is_taken_to_mean_what_is_said_with_it_in_the_translation():
    random = np.random.default_rng(0)
    ids, times_s = random.integers(1, 20, 2000), np.arange(2000) * 0.4
    english, original = (
        Words(its, times_s + random.normal(0, 1, 2000), times_s, times_s) for its in (ids, ids + 20)
    )
    shares = translation_shares([(original, english)], 40).toarray()
    assert shares[21:].argmax(axis=1).tolist() == list(range(1, 20))
    assert shares[21:].sum(axis=1) == pytest.approx(1)


def test_too_little_commentary_is_refused(tmp_path):
    write_game(tmp_path / "game", [(50, "Goal")], commentary(100, {50: GOAL}))
    with pytest.raises(InvalidInput, match="too little commentary"):
        fit_commentary(read_soccernet(tmp_path))
