"""Chats in each format, staged: steady talk, and an eruption some seconds after each event."""

import json
import random
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import matchreel
from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.match import chat
from matchreel.match.chat import Message, read_chat
from matchreel.media.source import Source
from matchreel.signals.chat import count_messages
from matchreel.training.plan import Plan
from matchreel_cli.main import main

TALK = ("who is the best mid laner these days", "hello from Brazil", "when is the next game", "@someone yes")
CHEERS = ("PogChamp", "WOOOOW", "wtf", "🔥🔥", "LUL", "insane, clip it")


def staged(*events_s, duration_s=900, said=CHEERS, seed=0):
    chance = random.Random(seed)
    messages = [(chance.uniform(1, duration_s), chance.choice(TALK)) for _ in range(duration_s)]
    messages += [(chance.gauss(at_s + 17, 4), chance.choice(said)) for at_s in events_s for _ in range(50)]
    return [Message(round(at_s, 1), f"u{n}", text) for n, (at_s, text) in enumerate(sorted(messages))]


def as_csv(messages):
    return "seconds,user,text\n" + "".join(f'{at_s},{user},"{text}"\n' for at_s, user, text in messages)


def as_twitch(messages, start_s=0):
    comments = [
        {"content_offset_seconds": at_s + start_s, "commenter": {"name": user}, "message": {"body": text}}
        for at_s, user, text in messages
    ]
    return json.dumps({"streamer": {"name": "x"}, "video": {"start": start_s}, "comments": comments})


def as_youtube(messages, live=False):
    lines = [{"replayChatItemAction": {"actions": [{"addBannerToLiveChatCommand": {}}]}}]
    for at_s, user, text in [Message(0, "early", "waiting"), *messages]:
        said = {"message": {"runs": [{"text": text}]}, "authorExternalChannelId": user}
        replay = {"actions": [{"addChatItemAction": {"item": {"liveChatTextMessageRenderer": said}}}]}
        when = {"videoOffsetTimeMsec": str(round(at_s * 1000))}
        lines.append(
            {"replayChatItemAction": replay} | when if live else {"replayChatItemAction": replay | when}
        )
    return "\n".join(map(json.dumps, lines)) + ('\n{"replayChatItemAc' if live else "\n")


def saved(path, text, encoding="utf-8"):
    path.write_text(text, encoding)
    return path


@pytest.mark.parametrize(
    ("name", "write", "encoding"),
    [
        ("chat.csv", as_csv, "utf-8"),
        ("chat.csv", lambda it: "Final\n\n" + as_csv(it).replace("seconds,user", "Time,Author"), "utf-16"),
        ("chat.json", as_twitch, "utf-8-sig"),
        ("chat.json", lambda it: as_twitch(it, start_s=4096), "utf-8"),
        ("a.live_chat.json", as_youtube, "utf-8"),
        ("a.live_chat.json", lambda it: as_youtube(it, live=True), "utf-8"),
    ],
)
def test_each_format_reads_alike(tmp_path, name, write, encoding):
    messages = staged(30, duration_s=90)
    read = read_chat(Source.from_path(saved(tmp_path / name, write(messages), encoding)))
    assert [it._replace(time_s=round(it.time_s, 1)) for it in read] == messages


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seconds,user,text\n", "no chat messages"),
        ("time,label\n5,Goal\n", "seconds, user and text"),
        ("seconds,user,text\n5,a,hi\nsoon,b,hi\n", "line 3: 'soon'"),
        ("seconds,user,text\n1700000000,a,hi\n", "from the start of the recording"),
        ("seconds;user;text\n998;a;hi\n1.002;b;hi\n", "could be 1002"),
        (as_twitch(staged())[:-900], "cut short"),
        ('{"comments": [{"content_offset_seconds": 1}, 7]}', "not as TwitchDownloader"),
        ('{"replayChatItemAction": {}}\n[]\n{}\n', "line 2"),
    ],
    ids=lambda it: it[:20],
)
def test_a_faulty_chat_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises((InvalidInput, LimitExceeded), match=cause):
        list(read_chat(Source.from_path(saved(tmp_path / "chat.txt", text))))


def test_json_is_not_held_whole_and_has_a_limit(tmp_path, monkeypatch):
    path = saved(tmp_path / "chat.json", as_twitch(Message(n, "u", "x" * 4000) for n in range(5000)))
    tracemalloc.start()
    count_messages(read_chat(Source.from_path(path)))
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < path.stat().st_size / 4
    monkeypatch.setattr(chat, "MAX_CHAT_BYTES", path.stat().st_size - 1)
    with pytest.raises(LimitExceeded, match="limit for a chat"):
        matchreel.detect(path)


@given(
    st.lists(
        st.tuples(st.integers(0, 99), st.sampled_from("abc"), st.sampled_from(TALK + CHEERS)), min_size=1
    )
)
def test_counts_do_not_depend_on_the_order_or_on_doubled_lines(rows):
    messages = list({(at_s, user): Message(at_s, user, text) for at_s, user, text in rows}.values())
    messages.append(Message(0, "first", "hello"))
    assert np.array_equal(count_messages(messages), count_messages(2 * messages[::-1]))


def test_a_chat_with_one_name_for_everybody_counts_in_full():
    assert count_messages(it._replace(user="anon") for it in staged())[0].sum() == len(staged())


def test_a_chat_alone_gives_clips_from_before_the_reaction(tmp_path):
    path = saved(tmp_path / "final.json", as_twitch(staged(200, 600)))
    analysis = matchreel.detect(path, sport="football")
    assert [round(it.peak_s, -1) for it in analysis.highlights] == [200, 600]
    assert {(it.end_s - it.start_s, it.reason) for it in analysis.highlights} == {(40, "The chat erupts.")}
    assert [name for name, it in analysis.result.signals.items() if it.status == "ran"] == ["chat"]
    assert not analysis.result.warnings


@pytest.mark.parametrize(
    "messages",
    [
        staged(),
        staged(200, said=("follow my channel for a chance to win all of the prizes today",)),
        staged() + [Message(200 + n / 5, "bot", "PogChamp") for n in range(100)],
        [Message(at_s, f"u{at_s}", "lol") for at_s in (5, 300, 302, 900)],
        staged(duration_s=200) + [it._replace(time_s=it.time_s + 3000) for it in staged(duration_s=200)],
    ],
    ids=["steady", "adverts", "one spammer", "nearly empty", "an outage"],
)
def test_what_is_no_reaction_gives_no_clip(tmp_path, messages):
    assert not matchreel.detect(saved(tmp_path / "chat.csv", as_csv(messages))).highlights


def test_a_chat_beside_a_transcript_raises_a_highlight_that_the_words_miss(tmp_path):
    lines = [{"start": s, "end": s + 5, "text": f"Number {s // 20} passes it."} for s in range(0, 900, 20)]
    said = {"segments": lines}
    transcript = saved(tmp_path / "match.json", json.dumps(said))
    arguments = ["detect", str(transcript), "--sport", "football", "--out", str(tmp_path)]
    for event_s in (200, 600):  # The second chat must not be answered from the cache.
        path = saved(tmp_path / "chat.csv", as_csv(staged(event_s)))
        assert CliRunner().invoke(main, [*arguments, "--chat", str(path)]).exit_code == 0
        clips = matchreel.Analysis.load(tmp_path / "match").highlights
        assert [round(it.peak_s, -1) for it in clips if it.evidence.get("chat", 0) > 0.2] == [event_s]


def test_a_chat_that_is_too_long_or_unused_is_warned_of(sample, tmp_path):
    path = saved(tmp_path / "chat.csv", as_csv(staged()))
    for signals, warning in ((["loudness", "chat"], "The chat runs to 1"), (["loudness"], "was not used")):
        assert warning in matchreel.detect(sample, chat=path, signals=signals).result.warnings[0]


def test_train_learns_from_chats_and_leaves_out_one_faulty_label_file(tmp_path):
    for number in range(22):
        events_s = (100 + number, 280)
        saved(tmp_path / f"{number}.chat.csv", as_csv(staged(*events_s, duration_s=400, seed=number)))
        saved(tmp_path / f"{number}.highlights.csv", "time\n" + "\n".join(map(str, events_s)))
    saved(tmp_path / "0.highlights.csv", "start,end\n115,10\n")
    report = matchreel.evaluate(tmp_path, sample=2)
    assert report.detector.figures["f1"].value == 1 and "ends before it starts" in report.notes[0]
    matchreel.train(tmp_path, tmp_path / "model.zip", plan=Plan(hold_out=0))
    (clip,) = matchreel.detect(
        saved(tmp_path / "new.csv", as_csv(staged(500))), model=tmp_path / "model.zip"
    ).highlights
    assert clip.start_s < 500 < clip.end_s


def test_the_best_clips_of_real_chats_hold_highlights(data):
    report = matchreel.evaluate(data / "chat" / "lol", sample=4)
    assert "Left out the matches" in report.notes[0]
    assert (
        report.detector.figures["precision"].value
        > 2 * report.baselines["random clips"].figures["precision"].low
    )
