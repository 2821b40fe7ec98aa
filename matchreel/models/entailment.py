"""The zero-shot model: how well a text bears out a statement."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from matchreel.core.batching import in_batches
from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.models.devices import cpu_has_bfloat16, torch_device
from matchreel.models.hub import hub_folder

_BATCH_PAIRS = {"cpu": 8, "cuda": 64}
_MOST_TOKENS = 320


def entailment(repository: str, texts: list[str], statements: list[str], on_progress: OnProgress) -> Floats:
    """The log-odds of entailment, as [texts, statements]."""
    if not texts or not statements:
        return np.zeros((len(texts), len(statements)), np.float32)
    tokenizer, model = _load(repository)
    pairs = [(text, statement) for text in texts for statement in statements]
    logits = np.zeros((len(pairs), 2), np.float32)
    finished: list[int] = []

    def score(places: list[int]) -> list[Floats]:
        batch = tokenizer(
            [pairs[place] for place in places],
            padding=True,
            truncation=True,
            max_length=_MOST_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            rows = list(model(**batch.to(model.device)).logits.float().cpu().numpy())
        finished.extend(places)
        on_progress(len(finished) / len(pairs))
        return rows

    by_length = sorted(range(len(pairs)), key=lambda place: sum(map(len, pairs[place])))
    logits[by_length] = in_batches(score, by_length, _BATCH_PAIRS[torch_device()])
    return (logits[:, 0] - logits[:, 1]).reshape(len(texts), len(statements))


@lru_cache(maxsize=1)
def rarity_in(repository: str) -> Callable[[str], float]:
    """A word's place in the model's vocabulary, which heeds case and is in order of frequency."""
    tokenizer = Tokenizer.from_file(str(hub_folder(repository) / "tokenizer.json"))
    return lambda word: tokenizer.token_to_id(f"\u2581{word}") or math.inf


@lru_cache(maxsize=1)
def _load(repository: str) -> tuple[Any, Any]:
    logging.disable_progress_bar()
    folder, device = hub_folder(repository), torch_device()
    # The checkpoint is in float16, which CPUs emulate at a fifth of the speed of float32.
    on_cpu = torch.bfloat16 if cpu_has_bfloat16() else torch.float32
    model = AutoModelForSequenceClassification.from_pretrained(
        folder, dtype=torch.float16 if device == "cuda" else on_cpu
    )
    return AutoTokenizer.from_pretrained(folder), model.to(device).eval()
