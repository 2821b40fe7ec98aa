"""Trains the open commentary model on matches that it makes up from a script. It reads no other data."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import torch
from torch.nn import functional

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats, log_odds
from matchreel.models.commentary.network import BIN_S
from matchreel.models.commentary.words import Words
from matchreel.models.open_commentary.manifest import Manifest, voice_name
from matchreel.models.open_commentary.model import OpenModel
from matchreel.models.open_commentary.moments import BLUR_S
from matchreel.models.open_commentary.network import SCORELINE, Network, without_manner
from matchreel.models.open_commentary.phrases import Phrases
from matchreel.training.commentary.asr_noise import AsrNoise
from matchreel.training.open.counting import count_phrases
from matchreel.training.open.matches import STYLES, Match
from matchreel.training.open.script import Script
from matchreel.training.open.vocabulary import Vocabulary

_MATCH_S = 2688
_BATCH_S = 6144
# The short ones end a few seconds after many of their events, as the latest words of a stream do.
_EXCERPTS_S = (384, 384, 384, 384, 384, 384, 384, 48)
_MOST_ERRORS = 0.4
_RATE, _WORD_RATE, _DECAY = 8e-3, 8e-3, 0.05
_WARM_UP_STEPS = 30


@dataclass(frozen=True)
class _Example:
    words: Words
    targets: Floats
    """[bin, curve]"""


def fit_open(script: Script, seed: int, on_progress: OnProgress) -> dict[str, bytes]:
    torch.manual_seed(seed)
    random, size = Random(seed), script.size
    vocabulary = Vocabulary.of(script.voices, size.common_words)
    phrases = _phrases(script, vocabulary, seed)
    manifest = Manifest(
        languages=tuple(sorted({voice.language for voice in script.voices})),
        worths=script.worths,
        networks=len(STYLES),
        spans={name: it.spans for name, it in phrases.items()},
        vocabulary=list(vocabulary.ids),
    )
    start = torch.from_numpy(vocabulary.starting_vectors(script.voices, random))
    shares, count = [voice.share for voice in script.voices], round(size.hours * 3600 / _MATCH_S)
    steps, networks = max(1, round(size.passes * count * _MATCH_S / _BATCH_S)), []
    add_noise = vocabulary.noise()
    for member, style in enumerate(STYLES):
        matches = []
        for voice in random.choices(script.voices, shares, k=count):
            match = Match(voice, style, vocabulary.common[voice.language], random).play(_MATCH_S)
            words = Words.from_cues(match.cues, vocabulary.ids, voice.language)
            matches.append(_Example(words, _targets(match, manifest)))
            on_progress((member + 0.4 * len(matches) / count) / len(STYLES))
        networks.append(network := _untrained(start, matches))
        batches = _batches(matches, vocabulary, add_noise, np.random.default_rng([seed, member]))
        for step in _train(network, manifest, vocabulary, batches, steps):
            on_progress((member + 0.4 + 0.6 * step / steps) / len(STYLES))
    return OpenModel(manifest, networks, phrases).parts()


def _phrases(script: Script, vocabulary: Vocabulary, seed: int) -> dict[str, Phrases]:
    voices = defaultdict(list)
    for voice in script.voices:
        voices[voice_name(voice.sport, voice.language)].append(voice)
    counted = {
        name: count_phrases(its, list(script.worths[its[0].sport]), vocabulary, seed)
        for name, its in voices.items()
    }
    return {name: it for name, it in counted.items() if it.spans}


def _untrained(vectors: torch.Tensor, matches: list[_Example]) -> Network:
    base_rates = np.mean([it.targets.mean(axis=0) for it in matches], axis=0)
    network = Network(len(vectors), len(base_rates))
    network.vectors.weight.data = vectors
    network.curves.bias.data = torch.from_numpy(log_odds(base_rates.clip(1e-4, 0.9))).float()
    network.curves.weight.data *= 0.3
    network.direct.weight.data *= 0.1
    return network


def _targets(match: Match, manifest: Manifest) -> Floats:
    times_s, sport = (np.arange(_MATCH_S // BIN_S) + 0.5) * BIN_S, match.voice.sport
    wanted = np.zeros((len(times_s), manifest.curves), np.float32)
    wanted[:, list(manifest.worths).index(sport) - len(manifest.worths)] = 1
    for time_s, event in match.events:
        bell, column = np.exp(-0.5 * ((times_s - time_s) / BLUR_S).clip(-9, 9) ** 2), manifest.columns[event]
        wanted[:, column] = np.maximum(wanted[:, column], bell)
        wanted[:, 0] = np.maximum(wanted[:, 0], manifest.worths[sport][event] * bell)
    return wanted


def _batches(
    matches: list[_Example], vocabulary: Vocabulary, add_noise: AsrNoise, random: np.random.Generator
) -> Iterator[list[_Example]]:
    """Without end. Each pass hears every match with new errors, and cuts it at new places."""
    ids, stems = vocabulary.ids, np.array(vocabulary.stems())
    while True:
        waiting: dict[int, list[_Example]] = {length_s: [] for length_s in _EXCERPTS_S}
        for match in matches:
            words = add_noise(match.words, random.uniform(0, _MOST_ERRORS), random)
            # A form that the script lacks is read as its stem.
            words = replace(
                words, ids=np.where(random.random(len(words.ids)) < 0.08, stems[words.ids], words.ids)
            )
            words, length_s = without_manner(words, ids[SCORELINE]), int(random.choice(_EXCERPTS_S))
            for start_s in range(BIN_S * random.integers(length_s // BIN_S), _MATCH_S - length_s, length_s):
                heard, first = words.excerpt(start_s, start_s + length_s), start_s // BIN_S
                heard = heard.without_past() if random.random() < 0.15 else heard
                waiting[length_s].append(_Example(heard, match.targets[first : first + length_s // BIN_S]))
        batches = []
        for length_s, excerpts in waiting.items():
            order, count = random.permutation(len(excerpts)), _BATCH_S // length_s
            batches += [[excerpts[it] for it in order[at : at + count]] for at in range(0, len(order), count)]
        yield from (batches[it] for it in random.permutation(len(batches)))


def _train(
    network: Network,
    manifest: Manifest,
    vocabulary: Vocabulary,
    batches: Iterator[list[_Example]],
    steps: int,
) -> Iterator[int]:
    """What is learnt of a word is also learnt of its stem, and so of the word's other forms."""
    start, stems = network.vectors.weight.detach().clone(), torch.tensor(vocabulary.stems())
    learnt = torch.zeros_like(start, requires_grad=True)
    groups = [{"params": network.parameters()}, {"params": [learnt], "lr": _WORD_RATE, "eps": 3e-5}]
    optimizer = torch.optim.AdamW(groups, _RATE, betas=(0.9, 0.99), weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / 0.8)
    )
    events = [2 if name == "goal" else 1 for name in manifest.columns]
    weights = torch.tensor([1.0, *events, *[0.05] * len(manifest.worths)])
    # The steps are too small to share out. And unused words' moments decay until a processor crawls on them.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    for step, batch in zip(range(steps), batches, strict=False):
        wanted = torch.from_numpy(np.stack([it.targets for it in batch]))
        vectors = start + learnt + learnt.index_select(0, stems)
        predicted = network([it.words for it in batch], wanted.shape[1] * BIN_S, vectors)
        losses = functional.binary_cross_entropy_with_logits(predicted, wanted, reduction="none")
        optimizer.zero_grad()
        (losses.mean(dim=(0, 1)) @ weights).backward()
        optimizer.step()
        schedule.step()
        yield step
    torch.set_flush_denormal(False)
    torch.set_num_threads(threads)
    network.vectors.weight.data = (start + learnt + learnt[stems]).detach()
