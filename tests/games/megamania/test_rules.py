import math
from collections import Counter

import numpy as np
import pytest
from games.megamania.kit import GAME, ID, Bench, map_text, maps
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_env
from jb_env.gamekit.state import Outcome
from jb_env.games.megamania import Level
from jb_env.games.megamania.rules import Action
from jb_env.games.megamania.state import LAYOUT, MAX_BOMBS, MAX_TICKS


def test_the_game_starts_in_the_middle_with_everything_full():
    game = Bench([(40, 50), (140, 100)])
    assert (game.ship, game.shot, game.bombs, game.alive) == (400, None, {}, [0, 1])
    assert (game.s["energy"], game.s["lives"], game.s["score"]) == (2400, 3, 0)


@pytest.mark.parametrize(("action", "step"), list(enumerate([0, -5, 5, 0, -5, 5])))
def test_each_action_moves_and_fires_with_no_inertia(action, step):
    game = Bench()
    game.run(action)
    assert (game.ship, game.shot) == (400 + step, 400 if action >= 3 else None)
    game.run(Action.NOTHING)
    assert game.ship == 400 + step


@pytest.mark.parametrize(("action", "wall"), [(Action.LEFT, 40), (Action.RIGHT, 760)])
def test_walls_stop_the_ship(action, wall):
    game = Bench()
    game.run(action, 80)
    assert game.ship == wall


def test_one_shot_at_a_time_and_held_fire_launches_the_next():
    game, heights = Bench(), []
    for _ in range(47):
        game.run(Action.FIRE)
        heights.append(game.shot)
    assert heights == [*range(400, -41, -10), None, 400]


@pytest.mark.parametrize(("then", "alive"), [(Action.NOTHING, [0, 1]), (Action.RIGHT, [0])])
def test_the_shot_follows_the_ship(then, alive):
    game = Bench([(40, 50), (440, 100)])
    game.run(Action.FIRE)
    game.run(then, 45)
    assert game.alive == alive


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(
    ("dx", "dy", "hits"), [(48.67, 0, True), (49, 0, False), (0, 51, True), (0, 51.33, False)]
)
def test_the_shot_hits_within_both_boxes(dx, dy, hits, sign):
    game = Bench([(40, 50), (400, 200)])
    game.put_shot(400 + sign * dx, 200 + sign * dy + 10)
    assert game.run() == hits
    assert (game.shot is None, len(game.alive), game.s["score"]) == (hits, 2 - hits, 20 * hits)


def test_a_shot_kills_only_the_highest_numbered_enemy_it_overlaps():
    game = Bench([(400, 100), (380, 150), (420, 150), (700, 150)])
    game.put_shot(400, 135)
    game.run()
    assert game.alive == [0, 1, 3]


def test_hit_boxes_do_not_wrap():
    game = Bench([(790, 100)])
    game.s["ticks"] = 2  # 43 pixels from the shot, the short way round
    game.put_shot(40, 110)
    assert game.run() == 0


@pytest.mark.parametrize("speed", range(1, 10))
@pytest.mark.parametrize(("mode", "sign"), [("R", 1), ("L", -1), ("S", 1)])
def test_enemies_move_sideways_and_wrap(mode, sign, speed):
    game = Bench([(700, 50)], speed, mode)
    for ticks in range(50, 301, 50):
        game.run_unharmed(ticks=50)
        assert game.enemy()[0] == (2100 + sign * 10 * speed * ticks) % 2400 / 3


@pytest.mark.parametrize("speed", [1, 3, 7, 9])
def test_mode_b_turns_after_each_leg(speed):
    game, leg, thirds = Bench([(100, 50)], speed, "B"), math.ceil(120 / speed), 300
    for sign in (1, -1, 1):
        for _ in range(leg):
            game.run_unharmed()
            thirds += sign * 10 * speed
            assert game.enemy() == (thirds / 3, 50)


def test_mode_s_follows_the_cosine_and_never_rounds_a_near_half():
    game = Bench([(100, 50)], 4, "S")
    for ticks in range(MAX_TICKS + 1):
        game.s["ticks"] = ticks
        exact = 50 + 30 * (1 - math.cos(1.6 * ticks / 60))
        assert abs(game.enemy()[1] - exact) < 1 / 6 - 1e-7


@pytest.mark.parametrize(
    ("speed", "period"), [(1, 99), (2, 50), (3, 33), (4, 25), (5, 20), (9, 11)]
)
def test_a_bomb_drops_each_period_from_below_its_enemy(speed, period):
    game = Bench([(40, 50)], speed)
    for _ in range(2):
        game.run(ticks=period - 1)
        assert game.bombs == {}
        game.run()
        assert game.bombs == {0: (game.enemy()[0], 50 + 40 + 5)}
        game.s["bomb_y"] = 0


def test_the_bomber_is_any_living_enemy_without_a_bomb():
    game, bombers = Bench([(100 * n, 50) for n in range(1, 6)], 9), Counter()
    game.s["alive"][1] = 0
    for _ in range(900):
        game.s["ticks"], game.s["bomb_y"] = 10, 0
        game.put_bomb(40, 100, owner=3)
        game.run()
        bombers.update(game.bombs.keys() - {3})
    assert bombers.keys() == {0, 2, 4}
    assert bombers.total() == 900
    assert min(bombers.values()) > 250


def test_the_turn_is_skipped_when_every_enemy_has_a_bomb_out():
    game = Bench([(40, 50)], 9)
    game.run(ticks=44)
    assert np.count_nonzero(game.s["bomb_y"]) == 1


def test_the_busiest_map_never_lacks_a_slot_for_a_bomb():
    game, most = Bench([(40, 50)] * 64, 9, "B"), 0
    game.run(Action.RIGHT, 72)
    for _ in range(300):
        game.run()
        most = max(most, len(game.bombs))
        assert (95 in [y for _, y in game.bombs.values()]) == (game.s["ticks"] % 11 == 0)
    assert most == MAX_BOMBS


def test_a_bomb_outlives_its_owner_ignores_the_shot_and_ends_at_the_bottom():
    game = Bench([(40, 50), (50, 50)])
    game.put_bomb(400, 300, owner=1)
    game.put_bomb(700, 550, owner=0)
    game.put_shot(400, 330)
    game.s["alive"][1] = 0
    game.run(ticks=9)
    assert (game.bombs, game.shot) == ({1: (400, 345), 0: (700, 595)}, 240)
    game.run()
    assert game.bombs == {1: (400, 350)}


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(
    ("dx", "dy", "hits"), [(49.33, 0, True), (49.67, 0, False), (0, 37.33, True), (0, 37.67, False)]
)
def test_a_bomb_in_the_ships_box_costs_a_life_in_that_tick(dx, dy, hits, sign):
    game = Bench()
    game.put_bomb(400 + sign * dx, 450 + sign * dy - 5)
    assert game.run() == -5 * hits
    assert game.s["lives"] == 3 - hits


def test_a_new_life_resets_the_ship_but_not_the_enemies_or_their_timer():
    game = Bench([(40, 50), (50, 50)])
    game.run(Action.LEFT_FIRE, 20)
    game.s["alive"][1] = 0
    game.put_bomb(300, 440, owner=0)
    game.put_bomb(310, 440, owner=1)
    assert game.run() == -5
    assert (game.ship, game.shot, game.bombs, game.alive) == (400, None, {}, [0])
    assert (game.s["energy"], game.s["lives"], game.enemy()) == (2400, 2, (110, 50))
    game.run(ticks=99 - 21)
    assert list(game.bombs) == [0]


def test_empty_energy_costs_a_life_and_the_third_ends_the_game():
    game = Bench()
    for lives in (2, 1, 0):
        assert game.run_unharmed(ticks=2400) == 0
        assert game.s["energy"] == 0
        assert game.run() == -5
        assert game.s["lives"] == lives
    assert (game.s["outcome"], game.s["ticks"]) == (Outcome.LOST, MAX_TICKS)


@pytest.mark.parametrize(
    ("ticks", "energy", "score", "reward"),
    [(0, 2400, 2000, 5 * 2399 / 2400), (1199, 1201, 1000, 2.5), (1199, 2400, 2000, 2.5),
     (2400, 0, 0, 0), (4800, 7, 5, 0)],
)  # fmt: skip
def test_clearing_scores_by_energy_but_rewards_by_the_clock(ticks, energy, score, reward):
    game = Bench([(400, 100)])
    game.s["ticks"], game.s["energy"] = ticks, energy
    game.put_shot(game.enemy()[0], 110)
    game.put_bomb(game.ship, 440)  # Clearing comes before this bomb, and before empty energy.
    assert game.run() == pytest.approx(1 + reward)
    assert (game.s["score"], game.s["lives"], game.bombs) == (20 + score, 3, {})
    assert game.s["outcome"] == Outcome.CLEARED


def test_colours_are_random_and_change_nothing():
    first, second = (Bench([(40, 50)] * 64, 5, seed=7) for _ in range(2))
    assert set(first.s["colour"]) == {0, 1, 2, 3}
    second.s["colour"] = 0
    assert first.run(Action.FIRE, 100) == second.run(Action.FIRE, 100)
    assert (first.alive, first.bombs) == (second.alive, second.bombs)


def test_a_run_keeps_score_and_lives_and_is_won_on_its_last_map():
    level = Level(map_text([(350, 300)]))
    env = jb_env.make(ID, level=[level, level], frame_skip=1, sticky_actions=0)
    env.reset(seed=0)
    env.unwrapped._engine.states["lives"] = 2
    steps = [env.step(Action.FIRE) for _ in range(12)]
    bonus = 20 + 2395 * 5 // 6
    seen = [(over, i["map"], i["score"], i["lives"], i["is_success"]) for *_, over, _, i in steps]
    assert seen[4:6] == [(False, 1, 0, 2, False), (False, 2, bonus, 2, False)]
    assert seen[-1] == (True, 2, 2 * bonus, 2, True)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(maps, st.integers(0, 2**32))
def test_any_play_stays_within_the_states_and_the_observations_bounds(layout, seed):
    game, rng, reward = Bench(*layout, seed=seed), np.random.default_rng(seed), 0.0
    while game.s["outcome"] == Outcome.PLAYING and game.s["ticks"] < 600:
        action = rng.integers(6)
        for _ in range(25):
            reward += game.run(action) if game.s["outcome"] == Outcome.PLAYING else 0
        GAME.check_state(LAYOUT.from_json(LAYOUT.to_json(game.s))[0], game.level)
        for part, values in zip(GAME.parts, game.observe().values(), strict=True):
            assert ((part.low <= values) & (values <= part.high)).all()
    won = game.s["outcome"] == Outcome.CLEARED
    kills, deaths = len(layout[0]) - len(game.alive), 3 - game.s["lives"]
    assert reward == pytest.approx(kills - 5 * deaths + won * 5 * (1 - game.s["ticks"] / 2400))
    assert won == (not game.alive)


@pytest.mark.parametrize(
    ("field", "value"), [("alive", 1), ("alive", 0), ("lives", 0), ("ticks", 5), ("last_kill", 1)]
)
def test_impossible_states_are_refused(field, value):
    game = Bench()
    game.s[field] = value
    with pytest.raises(jb_env.FormatError, match="impossible"):
        GAME.check_state(game.s, game.level)
