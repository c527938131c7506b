"""The site that `make docs` has built, in a real browser."""

import pytest
from kit import ROOT
from sharing.browser import PHONE, chromium, needs_chromium

SITE = ROOT / "build/site"
pytestmark = [
    pytest.mark.slow,
    needs_chromium,
    pytest.mark.skipif(not (SITE / "index.html").exists(), reason="run make docs first"),
]
NOTEBOOKS = sorted(path.relative_to(ROOT) for path in ROOT.glob("notebooks/**/[0-9]*.ipynb"))


@pytest.fixture(scope="module")
def open_on_phone():
    with chromium() as browser:
        page = browser.new_page(offline=True, **PHONE)
        yield lambda name, query="": page.goto((SITE / f"{name}.html").as_uri() + query) and page


@pytest.mark.parametrize(
    ("words", "guide"),
    [("create level", "levels"), ("make a level", "levels"), ("train", "training")],
)
def test_a_search_finds_the_guide_first(open_on_phone, words, guide):
    page = open_on_phone("search", f"?q={words}")
    assert page.locator("ul.search a").first.get_attribute("href") == f"docs/{guide}.html"


@pytest.mark.parametrize("game", ["index", "jumpyball", "mario-bros", "megamania", "minesweeper"])
def test_the_front_page_and_each_games_page_can_be_played(open_on_phone, game):
    frame = open_on_phone(game if game == "index" else f"docs/{game}").frame_locator("iframe")
    frame.locator("#card >> text=Race ppo").tap()
    frame.locator("#who >> text=Racing ppo").wait_for()


def test_the_readmes_link_leads_to_a_game_on_the_site_and_in_a_clone(open_on_phone):
    page = open_on_phone("index")
    link = page.get_by_role("link", name="this page").get_attribute("href")
    for folder in (SITE, ROOT / "docs"):
        page.goto((folder / link).as_uri())
        page.locator("#card >> text=Race ppo").tap()
        page.locator("#who >> text=Racing ppo").wait_for()


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_a_download_and_its_helpers_are_folded(open_on_phone, notebook):
    page = open_on_phone(notebook.with_suffix(""))
    link = page.locator("a.download").get_attribute("href")
    assert (SITE / notebook.parent / link).read_bytes() == (ROOT / notebook).read_bytes()
    shown = page.inner_text("article")
    assert "jupyter lab" in shown
    assert "importlib.util" not in shown
    assert "helpers that draw figures" not in shown


@pytest.mark.parametrize(
    "name", ["docs/gauntlet", "notebooks/course/3_policy_gradients", "notebooks/2_level_difficulty"]
)
def test_what_is_cut_off_on_a_phone_says_so(open_on_phone, name):
    page = open_on_phone(name)
    page.locator(".cut-off").first.wait_for()
    hinted = page.locator("article :is(table, math[display=block])").evaluate_all(
        """(all) => all.filter((each) => each.getBoundingClientRect().right > innerWidth)
            .map((each) => each.closest(".cut-off")?.previousElementSibling.checkVisibility())"""
    )
    assert set(hinted) == {True}


def test_tables_from_pandas_are_styled(open_on_phone):
    cell = open_on_phone("notebooks/2_level_difficulty").locator("table.dataframe td").first
    assert cell.evaluate("(cell) => getComputedStyle(cell).borderLeftWidth") == "0px"
    assert cell.evaluate("(cell) => getComputedStyle(cell).borderBottomWidth") == "1px"
