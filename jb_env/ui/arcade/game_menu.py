"""One game's menu, and all that starts from it."""

import contextlib
import functools
import secrets
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from jb_agents.evaluation import record
from jb_agents.networks.needs import interface_names
from jb_agents.policies.loading import AgentLike, bind, read_agent
from jb_agents.policies.observing import options_for
from jb_env.core.make import make
from jb_env.core.settings import unused_options
from jb_env.core.view import view_of
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.tools import editing_of, hand_play_of, playable_games
from jb_env.gamekit.tools.editing import Draft, Start
from jb_env.gamekit.tools.hand_play import Course
from jb_env.recording.replay import SUFFIX, Replay, load_replay
from jb_env.ui.arcade import levels
from jb_env.ui.arcade.game_screens import GameScreens
from jb_env.ui.arcade.play_screen import PlayScreen, viewer_for
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.reload import Reloader, telling_warnings
from jb_env.ui.editor.controls import Trials, edit
from jb_env.ui.editor.dialogs import DIFFICULTIES, SEEDS
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.rescue import read_rescue
from jb_env.ui.toolkit.screen import QuitError
from jb_env.ui.toolkit.widgets import Item, Page, choose, pick_path, select, show, show_loading
from jb_env.ui.viewer.lineup import Lineup
from jb_env.util.errors import FormatError, UserError
from jb_env.util.version import __version__

_AGENTS = {"The trained agent": "ppo", "The expert": "expert"}
_ABOUT = (
    "jb_env is a suite of reinforcement-learning environments. What you play here is the very "
    "env that agents train on, one tick at a time.\n\n{credits}\n\n"
    "The code, art, sound and levels are this project's own, under the MIT licence.\n\n"
    "Your saves, rankings, replays and levels are in {folder}"
)


class GameMenu:
    def __init__(self, screens: GameScreens) -> None:
        self._screens, self._screen = screens, screens.screen
        self._game, self._hand_play = screens.game, screens.hand_play
        self._env_id = self._hand_play.courses[0].env_id
        self._own_folder = screens.storage.levels_folder
        self._screen.scenery = levels.cover(self._game)

    async def run(self) -> None:
        screens = self._screens
        actions: dict[str, Callable[[], Awaitable[None]]] = {
            "New game": self._new_game,
            "Continue": self._continue,
            "Generated level": self._generated,
            "Race a ghost": self._race,
            "Watch the agent": self._watch_agent,
            "Load map": self._load_map,
            "Level editor": self._choose_to_edit,
            "Ranking": screens.ranking_screen,
            "Settings": screens.settings_screen,
            "Help": screens.help_screen,
            "About": self._about,
        }
        if not self._hand_play.has_ghosts:
            del actions["Race a ghost"]
        labels, index = [*actions, "Other games", "Quit"], 0
        cover = functools.partial(levels.cover, self._game)
        while True:
            can_continue = screens.storage.has("save")
            items = [
                Item(label, "", can_continue or label != "Continue", cover) for label in labels
            ]
            chosen = await choose(self._screen, Page(self._game.title), items, index)
            if chosen is None or labels[chosen] == "Other games":
                return
            if labels[index := chosen] == "Quit":
                raise QuitError
            with screens.telling_errors():
                await actions[labels[index]]()

    async def play(
        self,
        course: Course,
        start: Mapping[str, Any] | None = None,
        rival: Replay | str | None = None,
    ) -> None:
        """Only a course with a title is ranked. A level given by its path reloads when saved."""
        if rival and not self._hand_play.has_ghosts:
            raise UserError(f"{self._game.title} has no ghosts to race; leave out the ghost")

        def begin() -> Playthrough:
            options = {**self._screens.switches(), **course.options}
            playthrough = Playthrough.new(course.env_id, options, start, course.title or None)
            if rival:
                playthrough.race(_run_of(rival, course, playthrough.replay))
            return playthrough

        level = course.options.get("level")
        reloader = Reloader(level, begin, self._screen.tell) if isinstance(level, Path) else None
        await show_loading(self._screen)
        with telling_warnings(self._screen.tell):
            playthrough = begin()
        await PlayScreen(self._screens, playthrough, reloader).run()

    async def race_replay(self, replay: Replay) -> None:
        if lookup(replay.env_id).game is not self._game:
            raise UserError(f"this replay is of another game; choose one of {self._game.title}")
        await self.play(Course("", replay.env_id, replay.options), replay.reset_options, replay)

    async def edit(
        self, document: Document, first: Draft | None = None, agent: AgentLike = "ppo"
    ) -> None:
        async def play(level: BaseLevel, start: Start) -> None:
            await show_loading(self._screen)
            options = {**self._screens.switches(), "level": level}
            await PlayScreen(self._screens, Playthrough.trial(self._env_id, options, start)).run()

        async def watch(level: BaseLevel, player: AgentLike) -> None:
            await self._watch(
                Course(document.path.name, self._env_id, {"level": level}), player, stays=True
            )

        trials = Trials(play, watch, agent)
        await edit(self._screen, document, trials, self._screens.storage.drafts_folder, first)

    async def _watch(self, course: Course, *agents: AgentLike, stays: bool = False) -> None:
        await show_loading(self._screen)
        lineup = Lineup(course.env_id, course.options, agents)
        title = f"{lineup.players} on {course.title}"
        await viewer_for(self._screens, title, stays=stays).watch(lineup.rounds())

    async def _choose_course(self, title: str, index: int = 0, *, locks: bool = True) -> int | None:
        """An index into the courses. The only one is chosen at once."""
        screens, courses = self._screens, self._screens.courses()
        if len(courses) == 1:
            return 0
        rankings, finished, items = (
            screens.storage.rankings(),
            screens.storage.settings().finished,
            [],
        )
        for place, course in enumerate(courses):
            in_order = locks and self._hand_play.unlocks_in_order
            locked = in_order and place and courses[place - 1].title not in finished
            best = [screens.describe(each.value) for each in rankings.get(course.title, [])[:1]]
            picture = functools.partial(levels.preview, self._game, course)
            items.append(
                Item(course.title, "locked" if locked else "".join(best), not locked, picture)
            )
        all_open = all(item.enabled for item in items)
        page = Page(title, self._game.title if all_open else "Finishing a level unlocks the next")
        return await choose(self._screen, page, items, index)

    async def _new_game(self) -> None:
        index, courses = 0, self._screens.courses()
        while (chosen := await self._choose_course("New game", index)) is not None:
            await self.play(courses[index := chosen])
            if len(courses) == 1:
                return

    async def _continue(self) -> None:
        def parse(document: dict[str, Any]) -> Playthrough:
            playthrough = Playthrough.from_json(document)
            if type(playthrough.view.game) is not self._game:
                raise FormatError("it is from another game")
            return playthrough

        await show_loading(self._screen)
        if playthrough := self._screens.storage.read("save", parse):
            await PlayScreen(self._screens, playthrough, is_saved=True).run()

    async def _generated(self) -> None:
        words, seed, index = list(DIFFICULTIES), secrets.randbelow(SEEDS), 0
        await show_loading(self._screen)
        while True:
            level = self._game.generator().make(seed, DIFFICULTIES[words[0]])
            course = Course("", self._env_id, {"level": level})
            notes = {"Play": "", "Another level": f"seed {seed}", "Difficulty": words[0]}
            notes |= dict.fromkeys(["Watch the agent", "Edit it", "Back"], "")
            picture = functools.partial(levels.preview, self._game, level)
            items = [Item(label, note, preview=picture) for label, note in notes.items()]
            chosen = await choose(
                self._screen, Page("Generated level", self._game.title), items, index
            )
            match None if chosen is None else items[index := chosen].label:
                case "Play":
                    await self.play(course)
                case "Another level":
                    seed = secrets.randbelow(SEEDS)
                case "Difficulty":
                    words.append(words.pop(0))
                case "Watch the agent":
                    await self._watch(course._replace(title=f"seed {seed}"), "ppo")
                case "Edit it":
                    path = levels.next_own_file(self._game, self._own_folder, level)
                    document = Document(self._game, path)
                    await self.edit(document, document.editing.draft_of(level))
                case _:
                    return

    async def _race(self) -> None:
        choice = await select(
            self._screen, Page("Race a ghost", "Against whom?"), [*_AGENTS, "A replay"]
        )
        if choice == "A replay":
            replays = self._screens.storage.folder / "replays"
            folder = replays if replays.is_dir() else Path.cwd()
            if path := await pick_path(self._screen, "Replay", folder, [SUFFIX]):
                await self.race_replay(load_replay(path))
        elif choice and (index := await self._choose_course("New game")) is not None:
            await self.play(self._screens.courses()[index], rival=_AGENTS[choice])

    async def _watch_agent(self) -> None:
        lineups = {title: [agent] for title, agent in _AGENTS.items()}
        lineups["Both, side by side"] = list(_AGENTS.values())
        choice = await select(self._screen, Page("Watch the agent", "Which one?"), list(lineups))
        if choice and (index := await self._choose_course("Watch", locks=False)) is not None:
            await self._watch(self._screens.courses()[index], *lineups[choice])

    async def _pick_level(
        self, title: str, folder: Path, *, whole_folder: bool = False
    ) -> Path | None:
        preview = functools.partial(levels.preview, self._game)
        suffixes = self._game.level_type.suffixes
        return await pick_path(
            self._screen, title, folder, suffixes, whole_folder=whole_folder, preview=preview
        )

    async def _load_map(self) -> None:
        folder = Path.cwd()
        if levels.own_files(self._game, self._own_folder):
            places = {"Your levels": self._own_folder, "Other files": folder}
            if not (
                choice := await select(self._screen, Page("Load map", "From where?"), list(places))
            ):
                return
            folder = places[choice]
        if path := await self._pick_level(
            "Load map", folder, whole_folder=self._game.levels_form_run
        ):
            await self.play(Course("", self._env_id, {"level": path}))

    async def _choose_to_edit(self) -> None:
        game, new = self._game, levels.next_own_file(self._game, self._own_folder)
        notes = dict.fromkeys(levels.own_files(game, self._own_folder), "")
        for file in sorted(self._screens.storage.drafts_folder.glob("*.json")):
            with contextlib.suppress(FormatError):  # It is reported when its level is opened.
                notes[read_rescue(file, editing_of(self._game))[0]] = "unsaved changes"
        items = [Item("New level", new.name), Item("Open a file…")]
        items += [
            Item(path.name, note, preview=functools.partial(levels.preview, game, path))
            for path, note in notes.items()
        ]
        page = Page("Level editor", f"Your levels are in {self._own_folder}", lists_names=True)
        if (index := await choose(self._screen, page, items)) is None:
            return
        path = new if index == 0 else None
        if index == 1:
            path = await self._pick_level("Open", Path.cwd())
        elif index > 1:
            path = list(notes)[index - 2]
        if path:
            with telling_warnings(self._screen.tell):
                document = Document(game, path)
            await self.edit(document)

    async def _about(self) -> None:
        credits = "\n\n".join(hand_play_of(game).credit for game in playable_games())
        text = _ABOUT.format(credits=credits, folder=self._screens.storage.folder)
        await show(self._screen, Page("About", f"jb_env {__version__}", text))


def _run_of(rival: Replay | str, course: Course, game: Replay) -> Replay:
    """A rival's run on the level of a person's game, at the step length that agents know."""
    if isinstance(rival, Replay):
        return rival
    # A replay names only the base id, but a variant may have its own observations and policy.
    home = make(course.env_id, **options_for(rival, course.env_id, course.options, course.options))
    view, agent = view_of(home), read_agent(rival, home)
    seen = set(interface_names(view.game))
    seen -= unused_options(view.entry, view.options).keys()
    options = {k: v for k, v in game.options.items() if k not in ("frame_skip", "sticky_actions")}
    env = make(game.env_id, **options | {name: view.options[name] for name in seen})
    return record(bind(agent, env, 0), env, game.seed, game.reset_options)
