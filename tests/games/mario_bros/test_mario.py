"""Mario's movement, what he does to bodies, and the course of a game."""

import pytest
from games.mario_bros.kit import FLOOR, Sitting, stage

from jb_env.games.mario_bros.rules import Action
from jb_env.games.mario_bros.state import FIRST_COIN, PX, Status

LEDGE = (20, 30, "p" * 30)  # x from 300 to 600, y from 500 to 525
BLOCK = (20, 80, "b")  # x from 770 to 830, y from 425 to 485
TURTLE, OTHER_TURTLE, CRAB, OTHER_CRAB = range(4)


def under_ledge(x=400, **options):
    return Sitting(stage(LEDGE), **options).stand(x)


def bump(game):
    """Jump, which reaches the ledge on the second tick."""
    return game.run(2, Action.JUMP)


@pytest.mark.parametrize(("action", "x"), [(Action.LEFT, 460), (Action.RIGHT_JUMP, 540)])
def test_he_moves_four_pixels_a_tick_without_inertia(action, x):
    game = Sitting(stage()).stand(500)
    game.run(10, action)
    game.run(5)
    assert game.place[0] == x


def test_a_tap_jumps_to_full_height_in_27_ticks():
    game = Sitting(stage()).stand(500)
    game.run(1, Action.JUMP)
    heights = [game.place[1]]
    for _ in range(60):
        game.run()
        heights.append(game.place[1])
    assert min(heights) == heights[26] == pytest.approx(540 - 156.33)
    assert (heights[-1], game.s["vy"], game.s["on_ground"]) == (540, 30, True)


def test_a_held_key_jumps_again_but_only_from_the_ground():
    game = Sitting(stage()).stand(500)
    game.run(55, Action.JUMP)
    assert game.place[1] == 540
    game.run(1, Action.JUMP)
    assert game.place[1] == 540 - 11.25


def test_he_wraps_when_his_centre_crosses_an_edge():
    game = Sitting(stage()).stand(-29)
    game.run(1, Action.LEFT)
    assert game.place[0] == -33
    game.run(1, Action.LEFT)
    assert game.place[0] == 1167
    game.run(1, Action.RIGHT)
    assert game.place[0] == -33


def test_walls_stop_him_also_across_the_edge():
    game = Sitting(stage((23, 10, "p"), (23, 119, "p"))).stand(3)
    game.run(20, Action.RIGHT)
    assert game.place[0] == 34
    game.run(40, Action.LEFT)
    assert game.place == (-30, 540)


def test_he_lands_on_a_platform_and_falls_off_its_end():
    game = Sitting(stage(LEDGE)).stand(590, feet=400)
    game.run(40)
    assert game.place == (590, 416)
    game.run(40, Action.RIGHT)
    assert game.place[1] == 540


def test_a_bump_holds_his_height_for_eight_ticks():
    game = under_ledge()
    bump(game)
    game.run(9, Action.RIGHT)  # On the ninth he moves by vy, which is still 0.
    assert game.place == (436, 525)
    game.run()
    assert game.place[1] == 525.42


@pytest.mark.parametrize(
    ("mario", "enemy", "hit"),
    [(400, 343, False), (400, 344, True), (400, 470, True), (400, 471, False), (590, 533, False)],
)
def test_the_zone_is_his_overlap_and_five_pixels_more(mario, enemy, hit):
    game = under_ledge(mario).put(TURTLE, enemy, 500, heading=0)
    assert bump(game) == hit * 10 / 800
    assert (game.status(TURTLE) == Status.FLIPPED) == hit


@pytest.mark.parametrize(("enemy", "hit"), [(530, True), (590, True), (640, False)])
def test_a_bump_under_a_narrow_gap_strikes_both_platforms(enemy, hit):
    game = Sitting(stage((20, 0, "p" * 57 + "-" + "p" * 62))).stand(567)
    assert bool(bump(game.put(TURTLE, enemy, 500, heading=0))) == hit


@pytest.mark.parametrize(("feet", "hit"), [(491, True), (490, False)])
def test_the_zone_is_ten_pixels_high(feet, hit):
    game = under_ledge().put(TURTLE, 400, feet)
    assert bool(bump(game)) == hit


def test_a_bump_hits_the_first_crab_else_the_first_turtle_and_no_coin():
    for slots, hit in (((TURTLE, OTHER_TURTLE), TURTLE), (range(4), CRAB)):
        game = under_ledge().put(FIRST_COIN, 420, 500)
        for slot in slots:
            game.put(slot, 400, 500)
        bump(game)
        changed = [slot for slot in (*slots, FIRST_COIN) if game.status(slot) != Status.WALKING]
        assert changed == [hit]


def test_a_crab_is_angered_and_then_flipped():
    game = under_ledge().put(CRAB, 400, 500, heading=-1)
    bump(game)
    assert game.status(CRAB) == Status.ANGRY
    assert game.body(CRAB)[1:] == (457 - 4.4, -3.5)
    game.run(20)
    bump(game.stand(400).put(CRAB, 400, 500, status=Status.ANGRY))
    assert game.status(CRAB) == Status.FLIPPED
    assert game.s["score"] == 20


def test_bumping_a_flipped_enemy_does_nothing():
    game = under_ledge().put(TURTLE, 400, 500, heading=0, status=Status.LANDED)
    assert bump(game) == 0
    assert game.status(TURTLE) == Status.LANDED


def test_a_flipped_enemy_is_harmless_and_is_kicked_once_it_has_landed():
    game = Sitting(stage()).stand(500).put(TURTLE, 500, 580, heading=0, status=Status.FLIPPED)
    assert game.run(10) == 0
    assert game.run(5) == 1
    assert (game.status(TURTLE), game.info["score"], game.info["lives"]) == (Status.DEAD, 800, 3)
    assert game.run(100) == 0
    assert game.status(TURTLE) == Status.ABSENT


def test_a_coin_is_collected_once():
    game = Sitting(stage()).stand(500).put(FIRST_COIN, 470, FLOOR)
    assert game.run(60) == 0.1
    assert game.info["score"] == 800
    assert (game.s["killed"], game.status(FIRST_COIN)) == (0, Status.ABSENT)


def test_the_pow_block_claims_every_live_body():
    game = Sitting(stage(BLOCK)).stand(770).put(FIRST_COIN, 100, 300)
    game.put(TURTLE, 100, FLOOR).put(OTHER_TURTLE, 200, FLOOR, status=Status.LANDED)
    game.put(CRAB, 300, 100, status=Status.DEAD)
    assert game.run(6, Action.JUMP) == 2.1
    assert game.info["score"] == 2400
    assert (game.place[1], game.s["vy"], game.s["hold"], game.s["pow_uses"]) == (485, 0, 0, 2)
    assert not game.terminated  # A crab is still to come.


def test_a_spent_block_does_nothing_but_stays_solid():
    game = Sitting(stage(BLOCK)).stand(770).put(TURTLE, 100, FLOOR)
    game.s["pow_uses"] = 0
    assert game.run(6, Action.JUMP) == 0
    assert (game.place[1], game.status(TURTLE)) == (485, Status.WALKING)
    game.stand(770, feet=300).run(40)
    assert game.place[1] == 425 - 84


@pytest.mark.parametrize(("x", "feet"), [(440, FLOOR), (400, 578), (340, FLOOR)])
@pytest.mark.parametrize("status", [Status.WALKING, Status.ANGRY])
def test_a_walker_hits_him_from_any_side_and_turns_round(x, feet, status):
    game = Sitting(stage()).stand(x, feet).put(CRAB, 400, FLOOR, 1, status)
    game.s["vy"] = 5 * PX
    assert game.run() == -1
    assert (game.info["lives"], game.place) == (2, (567, 0))
    assert game.body(CRAB)[2] < 0


def test_touching_is_not_a_hit():
    assert Sitting(stage()).stand(452).put(TURTLE, 400, FLOOR, heading=-1).run() == 0


def re_entering():
    game = Sitting(stage()).stand(400).put(TURTLE, 400, FLOOR)
    game.run()
    return game


def test_he_sinks_then_waits_until_steered():
    game = re_entering()
    game.run(20, Action.LEFT)
    game.run(50, Action.JUMP)
    assert game.place == (567, 40)
    game.run(1, Action.LEFT)
    assert (game.place[0], game.s["entry"]) == (563, 0)


def test_the_wait_ends_by_itself():
    game = re_entering()
    game.run(199)
    assert game.s["entry"] > 0
    game.run(2)
    assert game.place[1] > 40


def test_he_touches_nothing_while_he_re_enters():
    game = re_entering().put(TURTLE, 567, 60).put(FIRST_COIN, 580, 60)
    assert game.put(OTHER_TURTLE, 567, 60, status=Status.LANDED).run(5) == 0


def test_the_last_life_ends_the_game():
    game = Sitting(stage()).stand(400).put(TURTLE, 400, FLOOR)
    game.s["lives"] = 1
    game.run()
    assert (game.terminated, game.info["is_success"], game.info["lives"]) == (True, False, 0)


def test_lives_uses_and_score_carry_to_the_next_stage_and_the_last_one_wins():
    game = Sitting(stage(counts="1 0 0"), stage((10, 30, "m"), counts="1 0 0"))
    game.s["lives"] = game.s["pow_uses"] = 2
    game.stand(400).put(TURTLE, 400, FLOOR, status=Status.LANDED).put(FIRST_COIN, 100, FLOOR).run()
    assert not game.terminated
    assert [game.info[key] for key in ("stage", "lives", "score")] == [2, 2, 800]
    assert (game.s["pow_uses"], game.s["ticks"], game.place) == (2, 0, (267, 208))
    assert not game.s["status"].any()
    assert game.stand(400).put(TURTLE, 400, FLOOR, status=Status.LANDED).run() == 1 + 2
    assert (game.terminated, game.info["is_success"], game.info["score"]) == (True, True, 1600)


@pytest.mark.parametrize("limit", [True, False])
def test_a_stage_is_cut_off_after_18000_ticks(limit):
    game = Sitting(stage(counts="1 0 0"), time_limit=limit)
    game.s["ticks"] = 17_998
    game.run()
    assert not game.truncated
    game.run()
    assert (game.truncated, game.terminated) == (limit, False)


def test_reward_options_leave_the_score_alone():
    game = under_ledge(bump_reward=0.5, hit_penalty=3).put(TURTLE, 400, 500)
    assert bump(game) == 0.5
    assert game.put(OTHER_TURTLE, 400, FLOOR).run() == -3
    assert game.info["score"] == 10
