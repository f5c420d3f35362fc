import numpy as np
import pandas as pd
import pytest

from cohelm_models.errors import CohelmError
from cohelm_offline.evc import environment, read_transitions

HEADER = "state,action,reward,next_state"
DONE = f"{HEADER},done"


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        path = tmp_path / "steps.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        return read_transitions(path, **options)

    return read


def test_shuffled_rows_give_the_batch_that_was_written(read):
    batch = environment("ring").collect(12)
    frame = pd.DataFrame(batch.steps._asdict()).assign(step=np.arange(96) % 8)
    again = read(frame.sample(frac=1, random_state=0).to_csv(index=False, lineterminator="\n"))
    assert np.array_equal(again.steps, batch.steps)
    assert np.array_equal(again.counts, batch.counts)
    assert np.array_equal(again.start, batch.start)


def test_many_states_keep_their_transitions_apart(read):
    batch = read(HEADER, *(f"s{n},a{n % 4},{n},s{255 - n}" for n in range(256)))
    assert np.array_equal(batch.counts.sum(axis=0), np.eye(256)[::-1])
    assert batch.rewards[3, 255, 0] == 255


def test_a_spreadsheets_file_with_any_labels(read):
    batch = read(
        "\ufeffTrial of 3 May;;;;",
        "State;Action;Next state;Reward (points);Remark\r",
        'étage 10;"go; fast";étage 2;1,5;first',
        ";;;;",
        "étage 2; NA ;étage 10;-2;",
    )
    assert (batch.states, batch.actions) == (("étage 2", "étage 10"), ("NA", "go; fast"))
    assert (batch.rewards[1, 1, 0], batch.rewards[0, 0, 1]) == (1.5, -2)


def test_one_label_may_be_written_in_several_ways(read):
    assert read(HEADER, "café 1,a,0,cafe\u0301\xa01").states == ("café 1",)
    assert read(HEADER, "hall,a,0,hall\0", "\ufeffhall,a,0,hall").states == ("hall",)
    assert read(HEADER, "1,a,0,2.0", "2,a,0,1.0").states == ("1", "2")


def test_episodes_begin_where_the_rows_break_off(read):
    rows = HEADER, "x,a,0,y", "y,a,0,y", "x,a,0,y", "z,a,0,x"
    assert read(*rows).steps.episode.tolist() == [0, 0, 1, 2]
    assert read(*rows).start == pytest.approx([2 / 3, 0, 1 / 3])
    assert read(*rows, start=["y"]).start.tolist() == [0, 1, 0]


def test_rewards_of_seen_declared_and_unseen_triples(read):
    rows = f"{HEADER},count", "x,a,1,x,3", "x,a,5,x,1", "x,a,7,y,0", "y,a,-4,z,1"
    batch = read(*rows)
    assert batch.rewards[0].tolist() == [[2, 7, -4], [-4, -4, -4], [-4, -4, -4]]
    assert read(*rows, unseen_reward=0).rewards[0].tolist() == [[2, 7, 0], [0, 0, -4], [0, 0, 0]]
    assert batch.counts[0, 0].tolist() == [4, 0, 0]
    assert batch.steps is None


def test_an_unseen_successor_does_not_pay_the_goals_reward(read):
    batch = read(HEADER, "hall,walk,0,door", "door,open,10,garden", terminal="garden")
    assert np.argwhere(batch.rewards).tolist() == [[0, 0, 1]]


def test_each_participant_has_their_own_episodes(read):
    rows = "A,x,a,0,y,1,0", "B,y,a,0,x,1,0", "A,y,a,0,y,1,1", "B,x,a,0,x,1,1"
    steps = read(f"participant,{HEADER},episode,step", *rows).steps
    assert (steps.episode.tolist(), steps.state.tolist()) == ([0, 0, 1, 1], [0, 1, 1, 0])
    assert read(f"subject,{HEADER}", "A,x,a,0,y", "B,y,a,0,x").steps.episode.tolist() == [0, 1]


def test_a_state_is_terminal_only_when_the_user_says_so(read):
    unmarked = read(HEADER, "x,a,5,goal")
    assert not unmarked.terminal.any()
    assert "Never left" in unmarked.notes[0]
    for batch in (read(HEADER, "x,a,5,goal", terminal=["goal"]), read(DONE, "x,a,5,goal,TRUE")):
        assert (batch.terminal.tolist(), batch.notes) == ([True, False], ())
        assert batch.trivial_model.performance(np.ones((2, 1)), 0.9) == pytest.approx(5)


def test_an_ending_in_a_living_state_leaves_that_state_alive(read):
    batch = read(DONE, "x,a,1,y,0", "y,a,1,x,1", "x,a,1,,1")
    assert batch.states == ("(end)", "x", "y")
    assert batch.terminal.tolist() == [True, False, False]
    assert batch.counts[0, :, 0].tolist() == [0, 1, 1]
    assert "time limits" in batch.notes[0]


def test_labels_that_differ_only_in_case_are_refused(read):
    with pytest.raises(CohelmError, match="may be one: Go, go"):
        read(HEADER, "x,go,0,x", "x,Go,0,x")


def test_a_french_spreadsheet_gives_the_same_batch(read):
    french = read(DONE.replace(",", ";"), "a;'+1 step;0,5;b;FAUX", "b;'+1 step;1 200,5;c;VRAI")
    clean = read(DONE, "a,+1 step,0.5,b,false", "b,+1 step,1200.5,c,true")
    assert (french.states, french.actions) == (clean.states, clean.actions)
    assert np.array_equal(french.rewards, clean.rewards)


@pytest.mark.parametrize(
    ("lines", "options", "complaint"),
    [
        ([""], {}, "is empty"),
        ([HEADER], {}, "no transitions"),
        (["state,action,next_state", "x,a,y"], {}, "no column for: reward"),
        ([f"{HEADER},obs", "x,a,1,y,z"], {}, "could both be the state"),
        ([HEADER, "x,a,1,y", "x,a,,y"], {}, "line 3: reward is ''"),
        ([HEADER, "x,a,much,y"], {}, "line 2: reward is 'much'"),
        ([HEADER, "x,a,1e99,y"], {}, "rewards holds 1e"),
        ([HEADER, "x,a,1,"], {}, "line 2: next_state is ''"),
        ([f"{HEADER},episode,step", "x,a,1,y,7,0", "x,a,1,x,7,0"], {}, "3: episode 7 repeats"),
        ([f"{HEADER},episode", "x,a,1,y,1", "x,a,1,y,2", "x,a,1,y,1"], {}, "4: episode 1 resumes"),
        ([DONE, "x,a,1,y,maybe"], {}, "not true or false"),
        ([f"{HEADER},count", "x,a,1,y,-1"], {}, "below 0"),
        ([f"{HEADER},count", "x,a,1,y,0"], {}, "Every count is 0"),
        ([HEADER, "x,a,1,y"], {"terminal": ["z"]}, "'z' is not among: x, y"),
        ([HEADER, "x,a,1,y"], {"terminal": ["x"]}, "No episode starts"),
        ([HEADER, *(f"{n / 7},a,1,{n}" for n in range(5000))], {}, "into bins"),
        ([HEADER, "\n" * 2_000_000], {}, "lines, over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_with_its_cause(read, lines, options, complaint):
    with pytest.raises(CohelmError, match=complaint):
        read(*lines, **options)
