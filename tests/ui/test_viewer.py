"""The timeline, the inspector, and many games at once."""

import base64
import io
import math
import re

import numpy as np
import pytest
from kit import assert_same, every_kind
from PIL import Image
from ui.driver import GAME_IDS, game_of

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.core.view import view_of
from jb_env.gamekit.tools.hand_play import Controls
from jb_env.recording.replay import every_tick
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.painter import SKY, Painter
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer.decision_panels import bars_of, draw_actions
from jb_env.ui.viewer.episode import Episode
from jb_env.ui.viewer.lineup import Lineup
from jb_env.ui.viewer.scene import Scene


def episode_of(env_id, agent, seed=0, **options):
    env = jb_env.make(env_id, **options)
    return Episode(agent, env, jb_agents.load(agent, env), seed)


def played(env_id, actions, seed=0, **options):
    """The state, observation and return before each action and after the last, by plain play."""
    env, total = jb_env.make(env_id, **options), 0.0
    obs, _ = env.reset(seed=seed)
    seen = [(view_of(env).state(), obs, total)]
    for action in actions:
        obs, reward, *_ = env.step(action)
        seen.append((view_of(env).state(), obs, total := total + reward))
    return seen


def assert_scrubs_as_it_plays(episode, env_id, **options):
    episode.play_to(math.inf)
    expected = played(env_id, episode.replay.actions, **options)
    for step in np.random.default_rng(0).permutation(len(expected)).tolist():
        moment, (state, obs, total) = episode.moment(step * episode.ticks_per_step), expected[step]
        assert (moment.step, moment.state, moment.total) == (step, state, total)
        assert_same(moment.obs, obs)


def test_every_step_of_a_long_episode_is_as_playing_to_it_gives():
    episode = episode_of("JB-Random-v0", "random")
    assert_scrubs_as_it_plays(episode, "JB-Random-v0")
    assert (episode.steps, episode.ending) == (4000, "out of time")


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("JB-MarioBros-v0", {"max_episode_steps": 700}),
        ("JB-Megamania-v0", {"max_episode_steps": 500, "obs_type": "grid_dict"}),
        ("JB-Minesweeper-v0", {}),
        ("JB-Ice-v0", {"max_episode_steps": 150, "obs_type": "pixels", "frame_stack": 3}),
    ],
)
def test_scrubbing_is_exact_in_every_game_and_observation(env_id, options):
    episode = episode_of(env_id, "expert", **options)
    assert_scrubs_as_it_plays(episode, env_id, **options)
    painter = Painter.off_screen()
    Scene("", [episode], details=True).draw(painter, painter.area, 10 * episode.ticks_per_step)
    assert painter.rgb()[60:560, 830:1260].std() > 15  # the observation


def test_the_ticks_between_steps_are_the_replays_own():
    episode = episode_of("JB-Megamania-v0", "random", max_episode_steps=80)
    episode.play_to(math.inf)
    ticks = list(enumerate(every_tick(episode.replay)[1]))
    replayed = Episode.of_replay(episode.replay)
    assert all(replayed.moment(tick).state == state for tick, state in reversed(ticks))


@every_kind
def test_the_bars_are_the_policys_own_probabilities(env_id):
    episode, env = episode_of(env_id, "ppo"), jb_env.make(env_id)
    policy, (obs, _) = jb_agents.load("ppo", env), env.reset(seed=0)
    names = list(view_of(env).game.action_names)
    episode.play_to(12)
    for step in range(episode.steps):
        moment, chances = episode.moment(step * episode.ticks_per_step), policy.probabilities(obs)
        bars = bars_of(episode, moment)
        assert [bar.probability for bar in bars] == [chances[names.index(b.name)] for b in bars]
        assert [bar.name for bar in bars if bar.is_chosen] == [names[policy(obs)]]
        assert len(bars) == (len(names) if len(names) < 20 else min(6, np.count_nonzero(chances)))
        value = policy.values(obs)
        assert episode.values[step : step + 1] == ([] if value is None else [value])
        obs = env.step(policy(obs))[0]


def test_a_bar_is_drawn_as_long_as_its_probability():
    episode, painter = episode_of("JB-Megamania-v0", "ppo"), Painter.off_screen()
    chances = np.array([0.4, 0.05, 0.25, 0, 0.1, 0.2])
    moment = episode.moment(0)._replace(probabilities=chances, action=None)
    draw_actions(painter, Area(0, 0, 1200, 400), episode, moment)
    drawn = (painter.rgb() == SKY).all(-1).sum(axis=1)[49:229:30]
    assert drawn / drawn.sum() == pytest.approx(chances, abs=0.002)


@pytest.mark.parametrize("env_id", GAME_IDS)
def test_every_part_of_the_observation_has_its_names(env_id):
    game = view_of(jb_env.make(env_id)).game
    labels = game.inspector().labels
    assert list(labels) == [part.name for part in game.parts]
    for part in game.parts:
        own, (planes, rows, columns) = labels[part.name], (1, 1, *part.shape)[-3:]
        assert len(own.planes) == planes * (planes > 1)
        assert len(own.rows) in (0, rows)
        assert len(own.entries) == columns or (own.legend and not own.entries)


def test_the_risks_on_a_board_add_up_to_its_mines_and_are_right_where_certain():
    episode = episode_of("JB-Minesweeper-v0", "expert")
    state = episode.moment(15).state
    risks = episode.inspector.board(state, episode.view.level(), 400, 400).risks
    mined = (state["mines"][:13, None] >> np.arange(16, dtype=np.uint64)) & 1 > 0
    assert np.nansum(risks) == pytest.approx(32)
    assert np.isnan(risks).sum() == state["open_count"]
    assert (mined[risks == 1].all(), mined[risks == 0].any()) == (True, False)
    assert (risks == 1).any()


def test_agents_side_by_side_share_their_levels_and_seeds():
    lineup = Lineup("JB-Random-v0", {}, ["ppo", "expert"], seed=5, envs=2)
    rounds = lineup.rounds()
    episodes = next(rounds)
    assert [(each.name, each.replay.seed) for each in episodes] == [
        ("ppo", 5), ("expert", 5), ("ppo", 6), ("expert", 6),
    ]  # fmt: skip
    starts = [each.moment(0).state for each in episodes]
    assert starts[0] == starts[1] != starts[2] == starts[3]
    episodes[2].play_to(math.inf)
    env = jb_env.make("JB-Random-v0")
    assert episodes[2].replay == jb_agents.record(jb_agents.load("ppo", env), env, 6)
    assert [each.replay.seed for each in next(rounds)] == [7, 7, 8, 8]


def test_the_timeline_by_keys_and_mouse(driver):
    episode = Episode("", jb_env.make("JB-Sky-v0"), [4] * 1000, 0)
    episode.play_to(math.inf)
    falls = [state["falls"] for state, *_ in played("JB-Sky-v0", episode.replay.actions)]
    first, second = np.flatnonzero(np.diff(falls))[:2].tolist()
    viewer = driver.arcade.viewer(game_of("JB-Sky-v0"), "Test", details=True)

    def script():
        for keys, step in (("home", 0), ("f", first), ("f", second), ("left", second - 1)):
            yield from driver.press(keys)
            assert driver.title == f"Test, paused at step {step}"
        yield from driver.drag((300, 661), (400, 300), ((192 + 1108) / 2, 100))
        assert driver.title == "Test, paused at step 500"
        yield from driver.press("t")
        yield from driver.until("Playing JumpyBall")
        driver.post(pygame.KEYDOWN, key=pygame.K_ESCAPE)
        yield
        yield from driver.press("escape")  # It is still held, and so it repeats.
        assert driver.title == "Test, paused at step 500"
        yield from driver.press("end t")
        assert driver.shows("This game is over")
        yield from driver.press("escape")

    assert driver.run(lambda: viewer.watch([[episode]]), script())


@every_kind
def test_taking_over_goes_on_from_the_state_shown(env_id):
    episode = episode_of(env_id, "expert")
    shown = episode.moment(9 * episode.ticks_per_step).state
    practice = Playthrough.practice(episode.replay, episode.snapshot(9))
    assert practice.view.state() == shown
    for _ in range(3):
        practice.advance(Controls({"left"}, ("flag", "left")), 0.016)
    assert practice.env.state["steps"] > 9
    assert not practice.has_replay
    assert practice.again().view.state() == shown


def test_a_slow_machine_shows_the_same_moment_in_fewer_frames(driver):
    viewer = driver.arcade.viewer(game_of("JB-Megamania-v0"), "Test")
    driver.frame_seconds = 0.1
    driver.run(lambda: viewer.watch([[episode_of("JB-Megamania-v0", "random")]]), iter([0] * 10))
    assert viewer.tick == 60


@pytest.mark.parametrize("flags", ["--agent ppo --agent expert", "--envs 4", "--details --row 90"])
def test_each_view_can_be_recorded(flags, tmp_path):
    path = tmp_path / "view.gif"
    assert main(["record", "JB-Ice-v0", *flags.split(), "--seconds", "0.2", "-o", str(path)]) == 0
    with Image.open(path) as gif:
        assert (gif.size, gif.n_frames) == ((960, 540), 5)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("record JB-Ice-v0 --envs 2 -o a.replay", "need a .gif or an .mp4"),
        ("record JB-Ice-v0 --envs 65", "at most 64 games"),
        ("watch JB-Ice-v0 --row 5000", "start_row"),
        ("watch JB-Megamania-v0 --row 5", "start_row"),
    ],
)
def test_mistakes_get_one_line(words, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_replay_shows_in_a_notebook_as_an_animation():
    env = jb_env.make("JB-Megamania-v0", max_episode_steps=15)
    html = jb_agents.record(jb_agents.load("expert", env), env)._repr_html_()
    data = base64.b64decode(re.search('<img src="data:image/gif;base64,([^"]+)"', html)[1])
    with Image.open(io.BytesIO(data)) as gif:
        assert (gif.size, gif.n_frames) == ((400, 300), 14)
