"""The words that the networks know, and the vectors that stand for them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd
from tokenizers import Tokenizer

from matchreel.core.series import Floats
from matchreel.models.commentary.words import PUNCTUATION, Ints, entries, tokenize
from matchreel.models.hub import hub_folder
from matchreel.training.commentary.asr_noise import AsrNoise

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
_LEAST_MATCHES = 4
_MOST_WORDS = 12_000
_NEIGHBOURS = 5
_MID_SENTENCE = re.compile(r"(?<=[a-z,] )\w\w+")


def choose_words(said: Mapping[str, str]) -> list[str]:
    """From each match's English text. The first word stands for all the others."""
    return ["[UNK]", *choose_entries([set(tokenize(text)) for text in said.values()], "en", stems=False)]


def choose_entries(said: Sequence[set[str]], language: str, *, stems: bool) -> list[str]:
    """From each match's tokens: the words that recur, and then the stems that recur among the rest."""
    choices = {token: entries(token, language) for token in set().union(*said)}
    words = _recurring([{choices[token][0] for token in tokens} for tokens in said], _LEAST_MATCHES)
    stem_of = {
        token: its[1] for token, its in choices.items() if stems and len(its) > 2 and its[0] not in words
    }
    rest = [{stem_of[token] for token in tokens & stem_of.keys()} for tokens in said]
    return sorted(words | _recurring(rest, _LEAST_MATCHES - 1))


def _recurring(matches: Sequence[set[str]], least: int) -> set[str]:
    counts = Counter(word for words in matches for word in sorted(words))
    return {word for word, count in counts.most_common(_MOST_WORDS) if count >= least}


def find_names(words: Sequence[str], said: Mapping[str, str]) -> NDArray[np.bool_]:
    """Those that are mostly written with a capital in the middle of a sentence."""
    capitals = Counter[str]()
    for spelling, count in Counter(_MID_SENTENCE.findall("\n".join(said.values()))).items():
        capitals.update(dict.fromkeys(tokenize(spelling), count if spelling[0].isupper() else -count))
    return np.array([capitals[word] > 0 for word in words])


def word_vectors(words: Sequence[str], spoken: Ints, is_name: NDArray[np.bool_], width: int) -> Floats:
    """What a word means in general and how commentators use it, on their main axes."""
    both = np.hstack(
        [_centred_directions(_usage(spoken, len(words))), 1.3 * _centred_directions(_meaning(words))]
    )
    # The axes are spent on the words that are said often, and not on telling names apart.
    weights = np.sqrt(np.bincount(spoken, minlength=len(words)).clip(1, 2000)) * np.where(is_name, 0.1, 1)
    both -= np.average(both, axis=0, weights=weights)
    _, axes = np.linalg.eigh(both.T * weights @ both)
    vectors = both @ axes[:, -width:]
    return (0.5 * vectors / vectors.std()).astype(np.float16).astype(np.float32)  # As they will be stored.


def asr_noise(words: Sequence[str], spoken: Ints, is_name: NDArray[np.bool_], vectors: Floats) -> AsrNoise:
    counts = np.bincount(spoken, minlength=len(words))
    shares, directions = np.cumsum(counts**0.75), _centred_directions(vectors)
    languages, _, spellings = np.array([word.rpartition(":") for word in words]).T
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 2), use_idf=False, dtype=np.float32)
    similar = np.zeros((len(words), 2 * _NEIGHBOURS), np.int64)
    for language in set(languages):
        own = np.flatnonzero(languages == language)
        sounds = _centred_directions(letters.fit_transform(spellings[own]).toarray())
        # A recogniser that is unsure writes the commoner word.
        common = 0.03 * np.log1p(counts[own], dtype=np.float32)
        similar[own] = own[np.hstack([_nearest(directions[own], 0), _nearest(sounds, common)])]
    return AsrNoise(shares / shares[-1], similar, is_name, np.isin(words, PUNCTUATION))


def _nearest(directions: Floats, bonus: Floats | float) -> Ints:
    """For each row, the places of the others that are most like it."""
    ranks, found = np.arange(_NEIGHBOURS) % len(directions), []
    for first in range(0, len(directions), 1000):
        likeness = directions[first : first + 1000] @ directions.T + bonus
        np.fill_diagonal(likeness[:, first:], -np.inf)
        found.append(np.argpartition(-likeness, ranks.max())[:, ranks])
    return np.concatenate(found)


def _meaning(words: Sequence[str]) -> Floats:
    folder = hub_folder(PRETRAINED)
    pieces = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    return np.stack(
        [pieces[tokenizer.encode(word, add_special_tokens=False).ids or [0]].mean(axis=0) for word in words]
    )


def _usage(spoken: Ints, size: int) -> Floats:
    """The main axes of each word's positive mutual information with the words around it."""
    after = sparse.csr_matrix((size, size))
    for gap in range(1, 6):
        later = spoken[gap:]
        after += sparse.csr_matrix((np.full(len(later), gap**-0.5), (later, spoken[:-gap])), (size, size))
    pairs = (after + after.T).tocoo()
    totals = np.ravel(pairs.sum(axis=1))
    contexts = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.log(pairs.data / totals[pairs.row] / contexts[pairs.col]).clip(min=0).astype(np.float32)
    axes, strengths, _ = randomized_svd(pairs.tocsr(), 128, n_iter=3, random_state=0)
    return axes * np.sqrt(strengths)


def _centred_directions(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
