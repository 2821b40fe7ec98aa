"""How far the chat rises over its own running level, in all and in each kind of message."""

import re
from array import array
from collections.abc import Iterable, Mapping

import numpy as np
from pydantic import BaseModel, FiniteFloat

from matchreel.core.series import Floats, Series, running_max, running_mean, sigmoid
from matchreel.match.chat import ChatFile, Message, read_chat
from matchreel.models.files import Models
from matchreel.signals.stage import Context, NotApplicable, Signal, Weighting

PART = "chat.json"


def _any_of(words: str, signs: str = "") -> re.Pattern[str]:
    """`signs` count inside a word too, for emoji and for scripts that have no spaces."""
    return re.compile("|".join([rf"(?<!\w)(?:{'|'.join(words.split())})(?!\w)", *signs.split()]))


# A letter that is held is cut to two before these are tried.
_REACTIONS = {
    "awe": _any_of(
        r"wo+w+ omg+ wtf+ holy insane clean ni+ce god o+h+ sick damn+ sheesh clutch outplay\w* ez+ iq wp w+ "
        r"rekt clap(?:ped)? penta\w* quadra\w* triple ultra rampage ace steal ks bm worth balanced "
        r"kreygasm osfrog smorc lets\sgo+ let's\sgo+ no\sway clip\s(?:it|that) go+a*l+ golazo+ to+r+ "
        r"vamo+s* krass го+л+ ого+ вау",  # noqa: RUF001
        "pog 🔥 😱 🤯 👏 😮 🐐 ⚽ 와 ㄷㄷ 대박 すご うま ナイス うお 卧槽 牛",
    ),
    "laughter": _any_of(
        r"lo+l+ lmf?a+o+ rofl kekw? icant (?:ha+){2,}\w* (?:ja+){2,}\w* xd+ kk mdr ptdr jebaited "
        r"а?(?:ха){2,}\w* хд",  # noqa: RUF001
        "lul 😂 🤣 💀 ㅋㅋ 草 哈哈",
    ),
    "dismay": _any_of(
        r"throw fiesta clown 322 feed report rip f no+o failfish notlikethis biblethump sadge aintnoway",
        r"\?\? 😭 🤡 ㅠㅠ",
    ),
    "game_over": _any_of("gg ggs ggwp"),
}
KINDS = ("messages", "short", "talk", *_REACTIONS)
_SHORT_WORDS, _TALK_WORDS = 3, 8
_READ_CHARACTERS = 300
_HELD = re.compile(r"(.)\1{2,}")
_SAME_USER_S = 5

_DELAY_S = 17
"""From an event to the height of the chat's answer: the stream's lag, and then typing."""
_SPREAD_S = 7
_RUNNING_REACH_S = 600
_SILENT_S = 120
# Added to both sides of a rise, so that a few messages make none: a share of the usual rate, and a rate.
_DOUBT_SHARE, _DOUBT_RATE = 0.1, 0.1


class Weights(BaseModel):
    """The log-odds of a highlight, from each kind's rise."""

    bias: FiniteFloat
    kinds: dict[str, FiniteFloat]

    def score(self, rises: Mapping[str, Floats]) -> Floats:
        return sigmoid(self.bias + np.sum([self.kinds.get(it, 0) * rises[it] for it in KINDS], axis=0))


def kinds_of(text: str) -> list[bool]:
    """For each of KINDS. A word that is spammed counts once, and no long message is a reaction."""
    plain = _HELD.sub(r"\1\1", text[:_READ_CHARACTERS].casefold())
    words = len(set(plain.split()))
    reactions = (words < _TALK_WORDS and bool(pattern.search(plain)) for pattern in _REACTIONS.values())
    return [True, words <= _SHORT_WORDS, words >= _TALK_WORDS or "@" in plain, *reactions]


def count_messages(messages: Iterable[Message]) -> Floats:
    """[kinds, seconds], to the last message. One that follows its user's last too soon is left out."""
    times, users, kinds = array("d"), array("q"), bytearray()
    for number, (time_s, user, text) in enumerate(messages):
        times.append(time_s)
        users.append(number if user is None else hash(user))
        kinds.extend(kinds_of(text))
    order = np.lexsort((times, users))
    times_s, by = np.asarray(times)[order], np.asarray(users)[order]
    is_anonymous = by[0] == by[-1]  # One name for everybody.
    counts = np.r_[True, (by[1:] != by[:-1]) | (np.diff(times_s) >= _SAME_USER_S) | is_anonymous]
    seconds, length = times_s[counts].astype(int), int(times_s.max()) + 1
    table = np.frombuffer(kinds, bool).reshape(-1, len(KINDS))[order[counts]]
    return np.array([np.bincount(seconds[column], minlength=length) for column in table.T], np.float64)


def rises(counts: Floats, length: int) -> dict[str, Floats]:
    """For each kind and second: the log of its rate in the answer to that second, over its usual rate."""
    from scipy.ndimage import gaussian_filter1d

    # Where the chat was off or not saved, it must not make the rest seem busy.
    is_on = running_max(counts[0], _SILENT_S) > 0
    usual = np.array([running_mean(row[is_on], 2 * _RUNNING_REACH_S + 1) for row in counts])
    doubt = _DOUBT_SHARE * usual[0] + _DOUBT_RATE
    found = np.zeros((len(KINDS), max(counts.shape[1], length + _DELAY_S)), np.float32)
    rate = gaussian_filter1d(counts, _SPREAD_S, mode="constant")[:, is_on]
    found[:, np.flatnonzero(is_on)] = np.log((rate + doubt) / (usual + doubt))
    return dict(zip(KINDS, found[:, _DELAY_S : _DELAY_S + length], strict=True))


def _run(context: Context[ChatFile | None]) -> Series:
    """Beside `score` is each kind's rise, and in `ends_s` the second of the last message."""
    counts = count_messages(read_chat(context.settings.source if context.settings else context.sources[0]))
    if not counts[0, : context.end_s + _DELAY_S].any():
        raise NotApplicable("its messages all come after the recording's end: check that they belong to it")
    return score_counts(counts, context.end_s, context.models) | {"ends_s": np.array([counts.shape[1]])}


def score_counts(counts: Floats, length: int, models: Models) -> Series:
    columns = rises(counts, length)
    return {"score": models.parse(PART, Weights).score(columns).astype(np.float32), **columns}


CHAT = Signal(
    name="chat",
    label="Chat",
    reason="the chat erupts",
    run=_run,
    output=dict,
    reads="chat",
    settings=lambda request: request.chat,
    model_parts="chat",
    weighting=Weighting(weight=0.8, response_s=(0, 0), clip_s=40),
    look_ahead_s=_DELAY_S + _RUNNING_REACH_S,
    cost=0.5,
)
