"""A level played call by call, in the shape that TRL's `environment_factory` takes."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

from PIL import Image

from babaisai.errors import UserError
from babaisai.files import shipped, wording
from babaisai.integrations.knots import is_test_set, keep_for_tests, knots_of
from babaisai.integrations.trl.rows import EPISODE_SETTINGS, level_in, task_without_examples
from babaisai.levels import draw, load_family
from babaisai.levels.family import expanded
from babaisai.levels.knots.knot import LOWEST_RUNG
from babaisai.levels.names import paper_families
from babaisai.models import Message, Picture, Reply, to_chat
from babaisai.tasks.draws import level_record
from babaisai.tasks.modes.mode import Episode
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.records import LevelRecord

Content = str | list[dict[str, Any]]

_MODE = PlayMode()
_STAND_INS = paper_families()[0], f"knot-{LOWEST_RUNG}"


class PlayEnvironment:
    """It plays a row's level, with the row's settings. See docs/how-to/training.md.

    The arguments hold where there is no data set. The nth `reset` of every instance then starts the
    same level, since a trainer compares the rollouts of a group.
    """

    def __init__(
        self,
        families: Sequence[str] = (),
        *,
        seed: int = 0,
        view: str = "text",
        tile_size: int = 32,
        max_turns: int = 30,
    ) -> None:
        names = [families] if isinstance(families, str) else list(families)
        self._families = [family for name in names for family in expanded(name)]
        if public := next(filter(is_test_set, self._families), None):
            warnings.warn(keep_for_tests(public), stacklevel=2)
        self._families, self._seed, self._resets = self._families or paper_families(), seed, 0
        self._settings = {"view": view, "tile_size": tile_size, "max_turns": max_turns}
        self._episode: Episode | None = None
        self._reward = 0.0

    def reset(self, **row: Any) -> Content:
        """Start a level, and return what must be added to the row's prompt."""
        if "text" not in row:
            return self._start(*self._next_level(), self._settings)
        if row.get("mode") != _MODE.name:
            raise UserError(
                "These rows do not ask for moves. "
                f"Make them with: babaisai generate --chat --mode {_MODE.name}"
            )
        settings = {name: row[name] for name in EPISODE_SETTINGS if row.get(name)}
        # A row may be of a file that is not here. Turns are worded alike for all knots, and for
        # all other families.
        level, stand_ins = level_in(row), (*self._families, *_STAND_INS)
        family = next(each for each in stand_ins if bool(knots_of(each)) == bool(level.rung))
        opening = self._start(family, level, settings)
        return wording("trainer")["use_the_tool"] if "prompt" in row else opening

    def execute_commands(self, commands: str) -> Content:
        """Carry out commands, and show the new board.

        Args:
            commands: up, down, left, right, idle, undo, restart or quit, with commas between
                them, or letters as in "rrdl".

        Returns:
            What came of them.
        """
        episode = self._episode
        if episode is None:
            raise UserError("No level is open. Call reset() first.")
        if episode.done:
            return wording("trainer")["over"]
        reply = Reply(f"Moves: {commands}")
        episode.advance(reply)
        if not episode.result:
            return _content(episode.messages()[-1:])
        score = _MODE.score(episode.question.record.test, reply, _MODE.headline, episode.result)
        self._reward = float(bool(score.correct))
        return f"{wording('mcp')['endings'][episode.result.ending]} {wording('trainer')['over']}"

    def get_reward(self) -> float:
        """1 if the level was won, or rightly given up as unwinnable; otherwise 0."""
        return self._reward

    def _next_level(self) -> tuple[str, LevelRecord]:
        """The families take turns, and a family of pairs gives both boards before its next seed."""
        turn, place = divmod(self._resets, len(self._families))
        family, self._resets = self._families[place], self._resets + 1
        seed, board = divmod(turn, 2 if load_family(family).pair else 1)
        split = "test" if is_test_set(family) else "train"  # its user has been warned
        return family, level_record(draw(family, self._seed + seed, split=split)[board])

    def _start(self, family: str, level: LevelRecord, settings: dict[str, Any]) -> Content:
        prompt = shipped("prompts", "mcp.jinja")
        task = task_without_examples(family, mode=_MODE.name, prompt=prompt, **settings)
        lesson = task.pose(level)
        self._episode, self._reward = _MODE.start(lesson.questions[0]), 0.0
        return _content([*lesson.prefix(), *self._episode.messages()])


def _content(messages: list[Message]) -> Content:
    def image(picture: Picture) -> dict[str, Any]:
        return {"type": "image", "image": Image.open(io.BytesIO(picture.png)).convert("RGB")}

    return to_chat(messages, image)[0]["content"]
