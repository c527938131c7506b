"""The benchmark's frozen levels, its tracks and its protocol."""

import hashlib
import json

import numpy as np
import pytest
from kit import ROOT, shorten_gauntlet
from PIL import Image

import jb_agents
import jb_env
from jb_agents.comparison.tracks import TrackConditions
from jb_agents.gauntlet.conditions import conditions_on
from jb_agents.gauntlet.result import expert_rates
from jb_agents.gauntlet.tracks import SPLITS, TRACKS, designed_levels
from jb_agents.runs.run import Run
from jb_env.cli import main
from jb_env.core.make import portable
from jb_env.core.view import view_of
from jb_env.gamekit.registry import lookup
from jb_env.games.jumpyball import Level, generate_level, solve

pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")

ENV_ID = "JB-Gauntlet-v0"
NEW_TRACKS = [name for name in TRACKS if name != "levels"]


def digest(data):
    return hashlib.sha256(b"".join(data)).hexdigest()[:16]


def generated(env_id, split, count=500, **options):
    first, envs = SPLITS[split].first_level_seed, jb_env.make_vec(env_id, count, **options)
    envs.reset(options={"level_seed": range(first, first + count)})
    return [view_of(envs).level(env) for env in range(count)]


@pytest.mark.parametrize(
    ("split", "digests"),
    [
        ("test", ["2b8dff52b0598d5d", "6629f4b0b4aa9e20"]),
        ("validation", ["3262fa4a9dbe353e", "4f7feffbfd9f42c6"]),
    ],
)
def test_the_levels_are_frozen(split, digests):
    unseen = (level.tobytes() for level in generated(ENV_ID, split))
    designed = (level.name.encode() + level.tiles.tobytes() for level in designed_levels(split))
    assert [digest(unseen), digest(designed)] == digests


def test_training_validation_and_test_share_no_level_and_no_family():
    info = jb_env.make_vec(ENV_ID, 500).reset(seed=0)[1]
    test, validation = SPLITS.values()
    assert info["difficulty"].min() >= 0.5
    assert info["level_seed"].max() < 2**31 < test.first_level_seed
    assert test.first_level_seed + 500 < validation.first_level_seed
    families = [{level.name.split("-")[0] for level in designed_levels(each)} for each in SPLITS]
    assert not set.intersection(*families)


@pytest.mark.parametrize("split", SPLITS)
def test_every_designed_level_has_a_route_that_no_constant_action_follows(split):
    levels = designed_levels(split)
    assert [level.name for level in levels if not solve(level).found] == []
    envs = jb_env.make_vec(ENV_ID, 18 * len(levels), max_episode_steps=300)
    constant = jb_agents.evaluate(
        lambda obs: np.arange(len(obs)) % 18, envs, levels=levels, episodes_per_level=18
    )
    assert not any(each["success"] for each in constant.episodes)
    assert all(each["falls"] or each["progress"] < 0.01 for each in constant.episodes)


@pytest.mark.parametrize("track", NEW_TRACKS)
def test_a_tracks_id_is_what_register_makes_of_its_base_and_options(track):
    entry = lookup(TRACKS[track].env_id)
    jb_env.register("Same-v0", base=entry.base.env_id, **entry.defaults)
    assert portable("Same-v0", {}) == portable(entry.env_id, {})


def test_the_new_themes_dress_the_same_levels():
    own, new = (
        generated(part.env_id, "test", 40, **part.options)
        for part in TRACKS["pixels"].parts.values()
    )
    assert all(np.array_equal(a["track"], b["track"]) for a, b in zip(own, new, strict=True))
    assert [{int(level["theme"]) for level in each} for each in (own, new)] == [{0, 1, 2}, {3, 4}]


@pytest.fixture
def short(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shorten_gauntlet(monkeypatch, 20)


def test_the_expert_finishes_half_of_every_family(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    shorten_gauntlet(monkeypatch, 10, transfer_episodes=10)
    assert main(["gauntlet", "expert", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["families"]) == 12
    assert min(family["success"]["mean"] for family in result["families"].values()) >= 0.5
    assert 35 < result["unseen"]["finish_seconds"] < 60
    assert Image.open(result["picture"]).width > 500
    # The stored reference is what the expert does.
    assert result["transfer"]["success"]["mean"] == pytest.approx(
        result["transfer"]["expert"], abs=1e-4
    )


def test_a_name_a_policy_and_a_callable_score_alike(short):
    policy = jb_agents.load("ppo", jb_env.make(ENV_ID))
    first, *others = map(jb_agents.run_gauntlet, ("ppo", policy, lambda obs: policy(obs)))
    assert all(dict(other) == dict(first) for other in others)
    assert first["unseen"].success_rate > 0.6
    finishes = dict.fromkeys(range(2**40, 2**40 + 20), 0)
    for episode in first["unseen"].episodes:
        finishes[episode["level_seed"]] += episode["success"]
    worst = {episode["level_seed"] for episode in first["worst"].episodes}
    assert sorted(finishes[seed] for seed in worst) == sorted(finishes.values())[:2]
    assert "dead_ends" in repr(first)


@pytest.mark.parametrize("track", NEW_TRACKS)
def test_each_tracks_shipped_agent_wins_some_and_is_shown_beside_the_expert(short, track, capsys):
    assert main(["gauntlet", "--track", track, "--split", "validation", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["conditions"]["split"] == "validation"
    assert not result["conditions"]["departures"]
    assert result["small" if track == "mines" else "unseen"]["success"]["mean"] >= 0.15
    for part, rate in expert_rates(track, "validation").items():
        assert 0.3 < result[part]["expert"] == rate <= 1


def test_a_callable_may_take_one_observation_at_a_time(short):
    assert jb_agents.run_gauntlet(lambda obs: 4).to_json()["transfer"]["finish_seconds"] is None


def test_an_easier_observation_makes_a_control(short):
    with pytest.warns(UserWarning, match="visible_every=1, this is a control"):
        result = jb_agents.run_gauntlet(lambda obs: 4, track="memory", visible_every=1)
    assert "control and not an entry" in " ".join(repr(result).split())
    assert "sees more than the agent" in " ".join(repr(result).split())


def test_a_preset_replaces_the_mines_tracks_board():
    assert jb_env.make("JB-GauntletMines-v0", preset="expert").action_space.n == 16 * 30


def tiny(env_id, folder, shaping=None, **arguments):
    settings = {"n_envs": 4, "batch_size": 64, "shaping": {"patience": 10} | (shaping or {})}
    return jb_agents.train(
        env_id, 64, folder=folder, settings=settings, progress=False, **arguments
    )


@pytest.mark.slow
def test_a_run_that_trained_on_other_levels_is_no_entry_of_the_curriculum_track(short):
    tiny("JB-GauntletWild-v0", "wild"), tiny(ENV_ID, "sections")
    assert not jb_agents.run_gauntlet("wild", track="curriculum").conditions["departures"]
    with pytest.warns(UserWarning, match="with style='sections', this is a control"):
        jb_agents.run_gauntlet("sections", track="curriculum")
    with pytest.warns(UserWarning, match="with obs_type='grid'"):
        assert jb_agents.run_gauntlet("sections", track="pixels")["unseen"].success_rate == 0
    with pytest.warns(UserWarning, match="with visible_every=1"):
        lit = jb_agents.run_gauntlet("sections", track="memory")
    assert lit.conditions["options"] == {"visible_every": 1}
    with pytest.raises(ValueError, match="choose another track"):
        jb_agents.run_gauntlet("wild", track="mines")


def reasons(agent, track="levels"):
    conditions = conditions_on(track, "test", agent, {})
    assert conditions["entry"] == (not conditions["reasons"])
    return " ".join(conditions["reasons"])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"level_seeds": range(2**40 + 9, 2**40 + 600)}, "levels of the test split"),
        ({"shaping": {"level_seeds": [5, 2**41]}}, "levels of the validation split"),
        ({"level": generate_level(2**40 + 3, 0.7)}, "levels of the test split"),
        ({"level": Level(designed_levels("test")[7].tiles, "sky")}, "levels of the test split"),
        ({"level": Level(generate_level(2**40).tiles)}, "trained on fixed levels"),
        ({"frame_skip": 2}, "with frame_skip=2, this is a control"),
    ],
)
def test_a_run_that_broke_a_rule_is_no_entry(short, options, reason):
    assert reason in reasons(tiny(ENV_ID, "run", **options))


def test_a_run_that_kept_the_rules_is_an_entry_but_its_bare_policy_is_not(short):
    assert not reasons(tiny(ENV_ID, "run", level_seeds=range(2**31, 2**32)))
    pool = tiny(ENV_ID, "pool", level=[generate_level(1)])
    ice = tiny("JB-Ice-v0", "ice")
    is_entry = TrackConditions.of("levels", "test", {}).is_entry
    assert is_entry([Run.open(pool)] * 3)
    assert not is_entry([Run.open(each) for each in (pool, pool, ice)])
    assert "fixed levels" in reasons(ice, "curriculum")
    assert "only a run's folder records" in reasons("run/policy.npz")


def test_a_run_beyond_the_budget_is_no_entry_in_any_output(short, monkeypatch, capsys):
    tiny("JB-GauntletWild-v0", "run")
    monkeypatch.setitem(TRACKS, "curriculum", TRACKS["curriculum"]._replace(budget=50))
    with pytest.warns(UserWarning, match="not an entry, as it trained for 64 steps"):
        result = jb_agents.run_gauntlet("run", track="curriculum")
    assert "the track's budget is 50" in " ".join(repr(result).split())
    assert result.to_json()["conditions"]["entry"] is False


def test_the_budgets_are_the_manuals():
    page = (ROOT / "docs/gauntlet.md").read_text()
    for name, track in TRACKS.items():
        budget = f"{track.budget / 1e6:g}M" if track.budget else "Any"
        assert f"| `{name}` | `{track.env_id}` | {budget}" in page


@pytest.mark.slow
def test_a_folder_of_seeds_and_compare_use_the_same_protocol(short, capsys):
    for seed in range(2):
        tiny("JB-GauntletMemory-v0", f"group/seed-{seed}", seed=seed)
    tiny("JB-GauntletMemory-v0", "lit", visible_every=1)
    assert main(["gauntlet", "group", "--track", "memory", "--json"]) == 0
    row = json.loads(capsys.readouterr().out)["unseen"]
    alone = [jb_agents.run_gauntlet(f"group/seed-{n}", track="memory")["unseen"] for n in range(2)]
    assert row["values"] == [each.success_rate for each in alone]
    assert main(["gauntlet", "group", "--track", "memory", "-o", "seeds.png"]) == 0
    assert "over the training seeds" in capsys.readouterr().out
    assert Image.open("seeds.png").width > 500
    with pytest.warns(UserWarning, match="visible_every"):
        result = jb_agents.compare(["group", "lit"], track="memory", split="validation")
    assert result.metric == "unseen"
    assert "group: this is not an entry, as that needs at least 3 seeds" in result.warnings
    assert "lit (not an entry)" in repr(result)
    assert any("lit: with visible_every=1, this is a control" in each for each in result.warnings)
    assert "memory track, validation split" in repr(result)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gauntlet --track memroy", "track must be one of"),
        ("gauntlet --split dev", "split must be one of"),
        ("gauntlet -O lives=3", "unknown observation option"),
        ("gauntlet --track mines -o a.png", "no families"),
        ("compare run --split test", "give a track"),
        ("compare run --track levels --episodes 5", "leave out id and episodes"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_played(short, line, message, capsys):
    assert main(line.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("agent", [object(), lambda obs: (np.zeros(len(obs), int), None)])
def test_what_is_no_agent_is_refused(agent):
    with pytest.raises(ValueError, match=r"unknown agent|an action for each"):
        jb_agents.run_gauntlet(agent)
