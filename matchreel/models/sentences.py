"""How alike short texts are in meaning. It is cheap enough to choose what the zero-shot model should read."""

from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from matchreel.core.batching import in_batches
from matchreel.core.series import Floats
from matchreel.models.catalog import SENTENCE_ENCODER
from matchreel.models.devices import torch_device
from matchreel.models.hub import hub_folder

_BATCH = 32
_MOST_TOKENS = 128


def similarity(texts: list[str], others: list[str]) -> Floats:
    """The cosines, as [texts, others]."""
    if not texts or not others:
        return np.zeros((len(texts), len(others)), np.float32)
    return _directions(texts) @ _directions(others).T


def _directions(texts: list[str]) -> Floats:
    tokenizer, model = _load()

    def embed(places: list[int]) -> list[Floats]:
        some = [texts[place] for place in places]
        batch = tokenizer(some, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            tokens = model(**batch.to(model.device)).last_hidden_state
            sums = (tokens * batch["attention_mask"][..., None]).sum(dim=1)
            return list(torch.nn.functional.normalize(sums).cpu().numpy())

    by_length = sorted(range(len(texts)), key=lambda place: len(texts[place]))
    return np.array(in_batches(embed, by_length, _BATCH))[np.argsort(by_length)]


@cache
def _load() -> tuple[Any, Any]:
    logging.disable_progress_bar()
    folder = hub_folder(SENTENCE_ENCODER)
    return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).to(torch_device()).eval()
