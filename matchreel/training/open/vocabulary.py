"""The words that the open model knows: the script's own, and an open encoder's commonest English ones."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Self

import numpy as np
import torch
from tokenizers import Tokenizer

from matchreel.core.series import Floats
from matchreel.models.commentary.words import PUNCTUATION, UNKNOWN, entries, tokenize
from matchreel.models.hub import hub_folder
from matchreel.models.open_commentary.network import SCORELINE, WORD_WIDTH
from matchreel.training.commentary.asr_noise import AsrNoise
from matchreel.training.commentary.vocabulary import asr_noise
from matchreel.training.open.script import Voice, expand

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORD_LIST = "sentence-transformers/all-MiniLM-L6-v2"
_WORDS_DRAWN = 60_000
_SCENES_DRAWN = 1000
_NEIGHBOURS, _LEAST_LIKENESS = 5, 0.6


@dataclass(frozen=True)
class Vocabulary:
    ids: dict[str, int]
    meanings: Floats
    """[word, axis]: the encoder's, of length one."""
    common: dict[str, list[str]]
    """By language: words, each about as often as the language uses it."""

    @classmethod
    def of(cls, voices: Sequence[Voice], common_words: int) -> Self:
        spelled: dict[str, set[str]] = defaultdict(set)
        for voice in voices:
            spelled[voice.language].update(voice.words)
        if "en" in spelled:
            spelled["en"].update(_common_english(common_words))
        spellings = defaultdict(list, {it: [it] for it in (*map(str, range(100)), *PUNCTUATION, "0-0")})
        spellings[SCORELINE] = [SCORELINE]
        for language, words in spelled.items():
            for word in sorted(words):
                for entry in _own_entries(word, language):
                    spellings[entry].append(word)
        meaning = _encoded(sorted({word for words in spellings.values() for word in words}))
        known = sorted(spellings)
        vectors = np.stack([np.mean([meaning[word] for word in spellings[it]], axis=0) for it in known])
        vectors = np.pad(vectors - vectors.mean(axis=0), ((1, 0), (0, 0)))
        return cls(
            {word: place for place, word in enumerate(["[UNK]", *known])},
            vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9),
            _as_on_the_web(spelled),
        )

    def stems(self) -> list[int]:
        """For each word, the place of its stem, or else its own."""
        words = (word.rpartition(":") for word in self.ids)
        choices = (entries(word, language or "en") for language, _, word in words)
        return [self.ids.get(its[1], place) if len(its) > 2 else place for place, its in enumerate(choices)]

    def noise(self) -> AsrNoise:
        said = ((word, language) for language, words in self.common.items() for word in words)
        spoken = np.array([self.ids[entry] for it in said for entry in _own_entries(*it)[:1]])
        return asr_noise(list(self.ids), spoken, np.zeros(len(self.ids), bool), self.meanings)

    def starting_vectors(self, voices: Sequence[Voice], random: Random) -> Floats:
        """Which rules each word is said in. The rules are the same in every language, so each teaches all."""
        uses, in_general = self._uses(voices, random), np.zeros(len(self.ids))
        for language, words in self.common.items():
            share = sum(voice.share for voice in voices if voice.language == language)
            for word, count in Counter(words).items():
                for entry in _own_entries(word, language):
                    in_general[self.ids[entry]] += count * share
        scripted, usual = uses.any(axis=1), uses.sum(axis=0) / uses.sum()
        # A word that is common anyway says little, whichever lines happen to have it.
        uses += np.outer(5 + in_general * uses.sum() / in_general.sum(), usual)
        leanings = (uses / uses.sum(axis=1, keepdims=True)) ** 0.7 - usual**0.7
        # A word that the script lacks leans as those of like meaning do.
        likeness = self.meanings[~scripted] @ self.meanings[scripted].T
        nearest = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        weights = np.interp(np.take_along_axis(likeness, nearest, 1), (_LEAST_LIKENESS, 1), (0, 1))
        weights *= 0.7 / (weights.sum(axis=1, keepdims=True) + 0.5)
        leanings[~scripted] = np.einsum("wn,wnr->wr", weights, leanings[scripted][nearest])
        leanings[UNKNOWN] = 0
        leanings = np.pad(leanings, ((0, 0), (0, WORD_WIDTH)))
        _, axes = np.linalg.eigh(leanings.T @ leanings)
        return (8 * leanings @ axes[:, -WORD_WIDTH:]).astype(np.float32)

    def _uses(self, voices: Sequence[Voice], random: Random) -> Floats:
        """[word, rule]: how often it is said there."""
        rules = sorted({rule for voice in voices for rule in voice.rules})
        uses = np.zeros((len(self.ids), len(rules)))
        for voice in voices:
            scenes = random.choices(voice.scenes, voice.rates, k=_SCENES_DRAWN)
            steps = " ".join("".join(expand(scene, {}, random)) for scene in scenes).split()
            for rule, count in Counter(step.partition("*")[0] for step in steps).items():
                drawn = random.choices(lines, k=10 * len(lines)) if (lines := voice.rules.get(rule)) else []
                said = " ".join("".join(expand(line, voice.rules, random)) for line in drawn)
                for word, times in Counter(re.sub(r"\{\w\}", " ", said).split()).items():
                    own = [self.ids[it] for it in _own_entries(word, voice.language) if it in self.ids]
                    uses[own, rules.index(rule)] += 2 * voice.share * count * times / len(drawn)
        return uses


@cache
def _own_entries(word: str, language: str) -> list[str]:
    """The word and its stem."""
    return [it for token in tokenize(word, language) for it in entries(token, language)[:-1] or (token,)]


def _common_english(count: int) -> list[str]:
    ranks = Tokenizer.from_file(str(hub_folder(WORD_LIST) / "tokenizer.json")).get_vocab()
    return [it for it in sorted(ranks, key=ranks.__getitem__) if re.fullmatch("[a-z]{2,}", it)][:count]


def _as_on_the_web(spelled: dict[str, set[str]]) -> dict[str, list[str]]:
    """The encoder's tokenizer records how common each piece of a word is."""
    described = (hub_folder(ENCODER) / "tokenizer.json").read_text(encoding="utf-8")
    log_shares = np.array([score for _, score in json.loads(described)["model"]["vocab"]])
    tokenizer, common = Tokenizer.from_str(described), {}
    tokenizer.no_padding()
    for language, its_words in spelled.items():
        words = sorted(its_words)
        logs = [log_shares[tokenizer.encode(it, add_special_tokens=False).ids].sum() for it in words]
        common[language] = Random(0).choices(words, np.exp(0.8 * np.array(logs)).tolist(), k=_WORDS_DRAWN)
    return common


def _encoded(words: list[str]) -> dict[str, Floats]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    folder, by_length = hub_folder(ENCODER), defaultdict(list)
    encoder = AutoModel.from_pretrained(folder).eval()
    found: dict[str, Floats] = {}
    for word, ids in zip(words, AutoTokenizer.from_pretrained(folder)(words).input_ids, strict=True):
        by_length[len(ids)].append((word, ids))
    for alike in by_length.values():
        for first in range(0, len(alike), 256):
            batch, ids = zip(*alike[first : first + 256], strict=True)
            with torch.inference_mode():
                vectors = encoder(torch.tensor(ids)).last_hidden_state.mean(dim=1).half().float()
            found |= dict(zip(batch, vectors.numpy(), strict=True))
    return found
