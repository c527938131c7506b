"""People's games in a study. The players here are scripts, and stand for no person."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.core.view import view_of
from jb_env.games.jumpyball import Level
from jb_env.recording.replay import begin_replay, pairs
from jb_env.ui.viewer.replays import replays_in, rounds_of
from jb_env.ui.watching import plan_show

UP, LEFT = 3, 1
BY_HAND = {"frame_skip": 1, "sticky_actions": 0}


def track(name, width):
    tiles = np.zeros((30, 16), np.uint8)
    tiles[:, 8 - width : 8 + width] = 1
    return Level(tiles, name=name)


LEVELS = [track("wide", 8), track("narrow", 1)]


def game(level, actions, key, env_id="JB-Ice-v0", **options):
    """A course and a game on it, as a page saves them, cut off where the game ends."""
    env = jb_env.make(env_id, **options, **({"level": level} | BY_HAND if level else {}))
    env.reset(seed=1)
    start = json.dumps(begin_replay(view_of(env), 1).to_json())
    steps = next((n for n, action in enumerate(actions, 1) if env.step(action)[2]), len(actions))
    return start, {"id": key, "seed": 1, "parts": [{"skip": 1, "actions": pairs(actions[:steps])}]}


def save(path, name, games, **more):
    document = {"format": "jb_env.games", "version": 1, "name": name}
    document["courses"] = [start for start, _ in games]
    document["games"] = [each | {"course": n} | more for n, (_, each) in enumerate(games)]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def study(folder, levels=LEVELS, **arguments):
    return jb_agents.study(levels, [], replays=folder, effort=0.02, episodes=1, **arguments)


def driving(wait=0, swerve=0):
    """It waits so many ticks after the drop, and then speeds up, at first to the left."""
    return [0] * (60 + wait) + [UP + LEFT] * swerve + [UP] * 900


def test_one_command_ranks_and_maps_30_scripted_players(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "levels").mkdir()
    for level in LEVELS:
        level.save(f"levels/{level.name}.png")
    for n in range(30):
        actions = driving(wait=n, swerve=22 * (n >= 18))
        games = [game(level, actions, f"{n} {level.name}") for level in LEVELS]
        save(tmp_path / "class" / f"{n}.games", f"script {n}", games, result="0:00.01")
    assert main(["difficulty", "levels", "--replays", "class", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)

    assert [row["name"] for row in found["ranking"][:18]] == [f"script {n}" for n in range(18)]
    times = [row["best"] for row in found["ranking"][:18]]
    assert np.diff(times) == pytest.approx(2 * 0.016)  # a tick on each of two levels
    assert times[0] > 4
    narrow, wide = found["levels"]
    assert (wide["people_win_rate"], narrow["people_win_rate"]) == (1, 18 / 30)
    assert (narrow["people_low"], narrow["people_high"]) == pytest.approx((0.423, 0.754), abs=1e-3)
    assert narrow["hardness"] == wide["hardness"] == 0  # Holding Up wins both.
    assert (found["prediction"]["pairs"], found["prediction"]["pairs_right"]) == (1, 0)
    assert "nan" not in found["prediction"]["summary"]
    assert Image.open(found["map"]).height > 500


def test_the_map_has_peoples_falls_on_the_left(tmp_path):
    for folder, swerve in (("clean", 0), ("fall", 40)):
        save(tmp_path / folder / "a.games", "a", [game(LEVELS[1], driving(0, swerve), "1")])
    clean, fall = (np.asarray(study(tmp_path / f).plot_people("narrow")) for f in ("clean", "fall"))
    assert 0 < (clean != fall).nonzero()[1].max() < clean.shape[1] / 2


def test_bad_files_are_named_and_left_out(tmp_path):
    good = game(LEVELS[0], driving(), "good")
    save(tmp_path / "a.games", "a", [good])
    shutil.copy(tmp_path / "a.games", tmp_path / "a (1).games")
    save(tmp_path / "renamed.games", "b", [good])
    (tmp_path / "cut.games").write_text((tmp_path / "a.games").read_text()[:-9])
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8\xff")
    (tmp_path / ".DS_Store").write_bytes(b"")
    save(tmp_path / "level.games", "c", [game(track("other", 4), driving(), "c")])
    save(tmp_path / "rules.games", "d", [game(LEVELS[0], driving(), "d", thrust=2)])
    for name, actions in {"action": [[18, 1]], "long": [[0, 10**12]], "end": [[UP, 9999]]}.items():
        save(
            tmp_path / f"{name}.games",
            name,
            [good],
            id=name,
            parts=[{"skip": 1, "actions": actions}],
        )
    with pytest.warns(UserWarning, match="cut.games"):
        people = study(tmp_path).people
    assert [row["name"] for row in people.ranking] == ["a"]
    reasons = {
        each["file"].removeprefix(str(tmp_path))[1:]: each["reason"] for each in people.left_out
    }
    expected = {
        "a (1).games": "duplicate", "renamed.games": "duplicate", "cut.games": "cut off",
        "photo.jpg": "not JSON", "level.games": "another level, 'other'", "rules.games": "thrust=2",
        "action.games": "damaged", "long.games": "more than", "end.games": "after its end",
    }  # fmt: skip
    assert reasons.keys() == expected.keys()
    assert all(words in reasons[name] for name, words in expected.items()), reasons


def test_each_game_counts_once_and_for_its_own_player(tmp_path):
    games = [game(LEVELS[0], driving(n), str(n)) for n in range(5)]
    save(tmp_path / "1.games", "a", games[:1])
    save(tmp_path / "2.games", "a", games[:2])  # She saved again.
    save(tmp_path / "3.games", "b", games[:3])  # The next player used her computer.
    save(tmp_path / "4.games", "b", games[3:])  # Another has the same name.
    counts = {row["name"]: row["games"] for row in study(tmp_path).people.ranking}
    assert counts == {"a": 2, "b": 2, "b (2)": 1}


def test_a_game_that_was_taken_over_is_marked_and_does_not_count(tmp_path):
    save(tmp_path / "a.games", "a", [game(LEVELS[0], [UP] * 9, "a")])
    start, whole = game(LEVELS[0], [UP] * 500, "b")
    ticks = whole["parts"][0]["actions"][0][1]
    parts = [{"skip": 4, "actions": [[UP, 10]]}, {"skip": 1, "actions": [[UP, ticks - 40]]}]
    save(tmp_path / "b.games", "b", [(start, whole)], parts=parts)
    result = study(tmp_path)
    assert [(g["finished"], g["taken_over"]) for g in result.people.games] == [(0, 0), (1, 1)]
    assert [(r["name"], r["finished"]) for r in result.people.ranking] == [("a", 0), ("b", 0)]
    assert [(row["people"], row["people_win_rate"]) for row in result.levels] == [(1, 0), (0, None)]


def test_names_stay_text_and_random_boards_are_ranked_without_a_study(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    board = game(None, list(range(81)), "1", "JB-Minesweeper-v0", preset="beginner", flags=True)
    save(tmp_path / "class/a.games", "[b]$x_{\x1b[2J\n\ud800", [board])
    assert (
        main(["difficulty", "JB-Minesweeper-v0", "-O", "preset=beginner", "--replays", "class"])
        == 0
    )
    assert r"[b]$x_{\x1b[2J ?" in capsys.readouterr().out


def test_games_on_all_stages_in_a_row_are_ranked_when_asked(tmp_path, capsys):
    for name, action in (("idle", 0), ("firing", 3)):
        games = [game(None, [action] * 300, name, "JB-Megamania-v0", **BY_HAND)]
        save(tmp_path / f"{name}.games", name, games)
    command = ["difficulty", "JB-Megamania-v0", "--replays", str(tmp_path), "--json"]
    assert main(command) == 2
    assert "-O level_order=run" in capsys.readouterr().err
    assert main([*command, "-O", "level_order=run"]) == 0
    ranking = json.loads(capsys.readouterr().out)["ranking"]
    assert [(row["name"], row["best"] > 0) for row in ranking] == [("firing", 1), ("idle", 0)]


def test_an_id_with_generated_levels_stands_for_those_that_were_played(tmp_path):
    save(tmp_path / "a.games", "a", [game(LEVELS[1], driving(), "a", "JB-Random-v0")])
    rows = study(tmp_path, "JB-Random-v0").levels
    assert [(row["name"], row["people_win_rate"]) for row in rows] == [("narrow", 1)]


def test_nothing_that_counts_is_one_clear_error(tmp_path):
    with pytest.raises(ValueError, match="there is no file here"):
        study(tmp_path)
    save(tmp_path / "a.games", "a", [game(track("other", 4), driving(), "a")])
    with pytest.raises(ValueError, match=r"none of the games counts .*another level"):
        study(tmp_path)


def test_watch_shows_each_visitors_best_game_beside_replays(tmp_path):
    games = [game(LEVELS[0], driving(wait), str(wait)) for wait in (9, 0, 5)]
    path = save(tmp_path / "a.games", "a", games)
    jb_agents.record("expert", jb_env.make("JB-Ice-v0", level=LEVELS[0])).save(
        tmp_path / "x.replay"
    )
    replays = replays_in([path, tmp_path / "x.replay"])
    assert replays[0][1].actions.index(UP) == 60
    assert [[each.name for each in shown] for shown in rounds_of(replays)] == [["a", "x"]]
    assert plan_show([path, path], None, {}, envs=1, seed=0).title == "Replays"
    arguments = [str(path), str(tmp_path / "x.replay"), "--seconds", "0.2"]
    assert main(["record", *arguments, "-o", str(tmp_path / "both.gif")]) == 0
