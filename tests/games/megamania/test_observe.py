import numpy as np
import pytest
from games.megamania.kit import GAME, Bench

from jb_env.games.megamania.render import sprites


def marked(values):
    return np.argwhere(values).tolist()


def test_enemies_are_seen_from_the_ship_and_wrap():
    game = Bench([(400, 50), (500, 150), (40, 300), (600, 300)])
    game.s["alive"][3] = 0
    assert marked(game.observe()["enemies"]) == [[0, 8], [2, 10], [5, 1]]
    game.s["ship_x"] = 700 * 3
    assert marked(game.observe()["enemies"]) == [[0, 2], [2, 4], [5, 11]]


def test_aim_leads_a_target_by_the_shots_flight():
    game = Bench([(300, 50)])  # 36 ticks of flight move it to x = 420.
    seen = game.observe()
    assert marked(seen["aim"]) == [[10], [11]]
    assert seen["aim"][10:12].tolist() == [0.5, 0.5]
    assert seen["status"][4] == pytest.approx(20 / 200)


def test_aim_leaves_out_what_the_shot_has_passed():
    game = Bench([(400, 300)])
    game.put_shot(100, 200)
    assert not game.observe()["aim"].any()


def test_danger_marks_exactly_the_places_where_the_ship_would_be_hit():
    for column in range(13):
        game = Bench()
        game.put_bomb(455, 330)
        danger = game.observe()["danger"]
        assert danger.any(axis=1).tolist() == [False, False, True, False, False, False]
        game.s["ship_x"] += (column - 6) * 20 * 3
        assert (game.run(ticks=40) < 0) == danger[2, column]


def test_danger_knows_the_walls_and_forgets_bombs_that_have_passed():
    game = Bench()
    game.s["ship_x"] = 40 * 3
    game.put_bomb(60, 450)
    game.put_bomb(160, 490)
    assert marked(game.observe()["danger"]) == [[0, column] for column in range(10)]


def test_status_follows_the_game():
    game = Bench([(40, 50)] * 16, 3, "B")
    game.run_unharmed(2, 49)
    game.run(5)
    expected = [250 / 360, 1, 1, 10 / 450, -1, -3 / 9, 0.25, 0, 0, 15 / 33, 0.25, 2350 / 2400, 1]
    assert game.observe()["status"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("size", [(16, 16), (64, 64), (37, 211), (300, 400)])
@pytest.mark.parametrize(
    "change",
    [
        lambda game: game.put_bomb(600, 300),
        lambda game: game.put_shot(400, 300),
        lambda game: game.s.__setitem__("energy", 2200),
        lambda game: game.s.__setitem__("lives", 2),
        lambda game: game.s.__setitem__("ship_x", 1500),
        lambda game: game.s.__setitem__("alive", 0),
    ],
    ids=["bomb", "shot", "energy", "lives", "ship", "enemy"],
)
def test_everything_that_matters_shows_at_any_size(size, change):
    game = Bench([(200, 100)])
    before = game.draw(*size)
    assert before.all()
    change(game)
    difference = game.draw(*size).view(np.uint8).astype(int) - before.view(np.uint8)
    assert abs(difference.reshape(*size, 4)[..., :3]).max() > 30


def test_each_speed_has_a_foe_of_its_own_in_four_colours_and_two_frames():
    assert len({foe.tobytes() for foe in sprites.foes().reshape(9 * 4 * 2, -1)}) == 72
    assert len({Bench(speed=speed).draw(64, 64).tobytes() for speed in range(1, 10)}) == 9


def test_an_enemy_leaving_one_side_shows_at_the_other():
    game = Bench([(790, 100)])
    seen = game.draw()
    game.s["alive"] = 0
    columns = (seen != game.draw()).any(axis=0)
    assert (columns[0], columns[200], columns[-1]) == (True, False, True)


def test_the_score_display_stays_in_the_panel():
    game = Bench()
    plain, scored = game.draw(), game.draw()
    GAME.annotate(scored, game.s, game.level)
    assert (plain != scored).nonzero()[0].min() >= 250


def test_the_text_frame():
    game = Bench([(100, 50)])
    game.put_shot(400, 200)
    game.put_bomb(600, 300)
    game.s["energy"], game.s["score"] = 1200, 40
    lines = GAME.as_text(game.s, game.level).splitlines()
    found = lines[3].find("<oOo>"), lines[9].find("|"), lines[13].find("*"), lines[19].find("A")
    assert found == (9, 41, 61, 41)
    assert lines[-1] == f"energy [{'#' * 20:40}] lives 3  map 1  score 40"
