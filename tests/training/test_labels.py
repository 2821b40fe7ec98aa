import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.core.text import clock
from matchreel.core.times import parse_time
from matchreel.datasets.label_files import parse_label_file
from matchreel.datasets.labelled import Label
from matchreel.datasets.layouts import label_key, load_dataset
from matchreel.errors import InvalidInput
from matchreel.evaluation.folds import split
from matchreel.training.fusion_table import event_names


def labels(text):
    return parse_label_file(text.encode(), "match.csv").labels


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("time,label\n5,Goal\n9,Corner\n")


@pytest.mark.parametrize(
    "text",
    [
        "seconds,label\n26.5,Goal\n281,Big save\n",
        "\ufeffEvent;Time\r\nGoal;26,5\r\n;\r\nBig save;281\r\n",
        "Final, second leg\n\ntime\tevent\tnotes\n0:26.5\tGoal\t2\n00:04:41\t Big  save\n",
        "sep=;\nID;Time (mm:ss);Type\n1;0:26,5;Goal\n2;4m41s;Big save",
        "Time (ms),Label\n281000,Big save\n26500,Goal\n26500,Goal\n",
        "minute,second,event\n0,26.5,Goal\n4,41,Big save\n",
        "26,5;Goal\n4'41;Big save\n",
        '"26.5 s","Goal"\n"4 min 41 s","Big save"\n',
        "```csv\ntime,label\n\uff12\uff16\uff0e\uff15,Goal\n4\u203241\u2033,Big save\n```\n",
        "time,label\n(ms),-\n26500,Goal\n281000,Big save\n",
    ],
)
def test_instants_as_people_type_them(text):
    assert labels(text) == [Label("Goal", 26.5, 26.5), Label("Big save", 281, 281)]


@pytest.mark.parametrize(
    "text",
    [
        "start,end\n70,85\n",
        "From;To\n1:10;1:25\n",
        "start_s,duration_s\n70,15\n",
        "time\n1:10 - 1:25\n",
        "1:10,1:25\n",
        "In,Out\n1:10,1:25\n",
    ],
)
def test_intervals_as_people_type_them(text):
    assert labels(text) == [Label(None, 70, 85)]


def test_a_list_with_only_a_space_after_each_time():
    found = labels("Cup final\n0:26 Goal\n\n4:41-4:50 - Shot, saved\n")
    assert found == [Label("Goal", 26, 26), Label("Shot, saved", 281, 290)]


def test_an_accent_is_one_label_however_it_is_stored():
    assert labels("time,label\n5,Pe\u0301nalty\n") == [Label("P\xe9nalty", 5, 5)]
    assert label_key("Pe\u0301nalty") == label_key("p\xe9nalty")


def test_clips_judged_bad_are_no_highlights():
    found = parse_label_file(b"start,end,label,verdict\n1,9,Goal,good.\n20,30,Shot,Bad\n40,50,boring,\n", "x")
    assert found.labels == [Label("Goal", 1, 9)]
    assert found.bad_clips == [(20, 30), (40, 50)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,label\n45+2,Goal\n", "line 2: '45\\+2' is not a time"),
        ("time,label\n5,Goal\n,Save\n", "line 3: it has no time"),
        ('time,label\n"1,234",Goal\n', "could be 1234 or about 1"),
        ("time;label\n1.234;Goal\n", "could be 1234 or about 1"),
        ("time,label\n26,5,Goal\n", "more cells than the header"),
        ("start,end\n30,20\n", "ends before it starts"),
        ("time,label\n-5,Goal\n", "not a time"),
        ("0:26 Goal\nlater, a save\n", "no column of times"),
        ("4:41 PM\n", "no column of times"),
        ("player,shirt\nSmith,9\n", "no column of times"),
        ("half,time,label\n1,10:00,Goal\n2,03:00,Goal\n", "half"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        labels(text)


@given(st.integers(0, 24 * 3600))
def test_a_players_clock_reads_back(seconds):
    assert parse_time(clock(seconds)) == seconds


@given(st.lists(st.sampled_from([*',;\t\n"-:. 0159', "time", "start", "end", "label", "Goal"])).map("".join))
def test_any_text_gives_sound_labels_or_a_clear_error(text):
    try:
        found = labels(text)
    except InvalidInput as error:
        assert "match.csv" in str(error)
    else:
        assert all(0 <= label.start_s <= label.end_s for label in found)


def test_the_halves_of_a_match_stay_on_one_side_of_the_split(tmp_path):
    stems = [
        "cup-half1",
        "cup-half2",
        "derby/1",
        "derby/2",
        "final 1st half",
        "final 2nd half",
        "match1",
        "match2",
    ]
    write(tmp_path, *(f"{stem}.{suffix}" for stem in stems for suffix in ("mp4", "CSV")), "extra.mp4")
    dataset = load_dataset(tmp_path)
    assert {one.match for one in dataset.recordings} == {"cup", "derby", "final", "match1", "match2"}
    assert "extra.mp4" in dataset.notes[0]
    for seed in range(5):
        training, held_out = ({one.match for one in side} for side in split(dataset.recordings, 2, seed))
        assert (len(training), len(held_out), training & held_out) == (3, 2, set())


def test_the_datas_own_split_stands(tmp_path):
    write(tmp_path, "train/a.srt", "train/a.csv", "Test/b.mp3", "Test/b.vtt", "Test/b.csv")
    (training,), (held_out,) = split(load_dataset(tmp_path).recordings, None, 0)
    assert (training.input.name, held_out.input.name, held_out.transcript.name) == ("a.srt", "b.mp3", "b.vtt")


def test_other_labels_can_be_made_the_highlights(tmp_path):
    write(tmp_path, "a.mp3", "a.csv")
    (recording,) = load_dataset(tmp_path, ["corner"]).recordings
    assert [label.name for label in recording.highlights] == ["Corner"]
    with pytest.raises(InvalidInput, match="the data has Corner, Goal"):
        load_dataset(tmp_path, ["coner"])


def test_clips_take_their_class_and_group_from_their_folders(tmp_path):
    write(tmp_path, "nba/Highlights/1.wav", "nba/other/1.wav", "nba/other/._1.wav")
    clips = load_dataset(tmp_path).clips
    assert [(clip.group, clip.highlight) for clip in clips] == [("nba", True), ("nba", False)]


def test_a_folder_with_no_labels_says_what_is_expected(tmp_path):
    write(tmp_path, "videos/a.mp4")
    with pytest.raises(InvalidInput, match="holds no labelled data"):
        load_dataset(tmp_path)


def test_spellings_of_a_label_share_one_event():
    assert event_names(["Slam dunk", "slam-dunk", "Slam dunk", "GOAL", None]) == {
        "Slam dunk": "Slam dunk",
        "slam-dunk": "Slam dunk",
        "GOAL": "goal",
        None: None,
    }
