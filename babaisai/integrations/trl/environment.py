"""A level played call by call, in the shape that TRL's `environment_factory` takes."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any, ClassVar

from PIL import Image

from babaisai.errors import UserError
from babaisai.files import shipped, wording
from babaisai.integrations.curriculum import Names, check_split, families_of, listed, supplies_of
from babaisai.integrations.trl.rows import EPISODE_SETTINGS, level_in, task_without_examples
from babaisai.levels import draw, load_family, split_of
from babaisai.levels.knots.knot import LOWEST_RUNG
from babaisai.levels.names import paper_families, shipped_name
from babaisai.models import Message, Picture, Reply, to_chat
from babaisai.tasks.draws import level_record
from babaisai.tasks.modes.mode import Episode
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.records import LevelRecord, board_of
from babaisai.tasks.suites import Suite

Content = str | list[dict[str, Any]]

_MODE = PlayMode()


@dataclass
class _Group:
    """The resets that were handed the very same prompt, and so play one level."""

    prompt: object = None
    number: int = -1  # of its level
    size: int = 0


class PlayEnvironment:
    """It plays a row's level, with the row's settings. See docs/how-to/training.md.

    The arguments hold where there is no data set. It then draws its own levels, and the same one
    for all the rollouts of a group, since a trainer compares them.
    """

    _latest: ClassVar[_Group] = _Group()
    _pooled_numbers: ClassVar[Iterator[int]] = count(1)

    def __init__(
        self,
        families: Names = (),
        *,
        split: str | None = None,
        seed: int = 0,
        view: str = "text",
        tile_size: int = 32,
        max_turns: int = 30,
    ) -> None:
        check_split(split)
        self._suites = families_of(listed(families) or paper_families())
        self._supplies = list(supplies_of(self._suites, split).items())
        self._seed, self._group = seed, _Group()
        self._settings = {"view": view, "tile_size": tile_size, "max_turns": max_turns}
        self._episode: Episode | None = None
        self._reward = 0.0

    def reset(self, **row: Any) -> Content:
        """Start a level, and return what must be added to the row's prompt."""
        self._episode, self._reward = None, 0.0
        if "text" not in row:
            return self._start_own_level(self._join_group(row.get("prompt")))
        if row.get("mode") != _MODE.name:
            raise UserError(
                "These rows do not ask for moves. "
                f"Make them with: babaisai generate --chat --mode {_MODE.name}"
            )
        settings = {name: row[name] for name in EPISODE_SETTINGS if row.get(name)}
        # A row may be of a file that is not here. Turns are worded alike for all knots, and for
        # all other families.
        level, suites = level_in(row, _MODE), self._suites | _stand_ins()
        family = next(it for it in suites if bool(suites[it].knots) == bool(level.rung))
        opening = self._start(family, suites[family], [level, *_look_alike(row)], 0, settings)
        if "prompt" not in row:
            return opening
        added = wording("trainer")["use_the_tool"]
        if "move_limit" not in row:  # so its prompt does not state one
            question = self._open_episode().question
            limit = question.wording.block("limit", moves_left=question.record.test.move_limit)
            added += f" {limit}"
        return added

    def execute_commands(self, commands: str) -> Content:
        """Carry out commands, and show the new board.

        Args:
            commands: up, down, left, right, idle, undo, restart or quit, with commas between
                them, or letters as in "rrdl".

        Returns:
            What came of them.
        """
        episode = self._open_episode()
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

    def _open_episode(self) -> Episode:
        if self._episode is None:
            raise UserError("No level is open. Call reset() first.")
        return self._episode

    def _join_group(self, prompt: object) -> int:
        """The number of the level to play. Neither of TRL's trainers names a rollout's group.

        GRPOTrainer resets all its instances together, each with a copy of the prompt, so each can
        count for itself. AsyncGRPOTrainer takes whichever are free, one after another, and hands
        those of a group one and the same list.
        """
        if not isinstance(prompt, list) or prompt is not PlayEnvironment._latest.prompt:
            is_pooled = self._group.size > 1
            number = next(self._pooled_numbers) if is_pooled else self._group.number + 1
            PlayEnvironment._latest = _Group(prompt, number)
        self._group = PlayEnvironment._latest
        self._group.size += 1
        return self._group.number

    def _start_own_level(self, number: int) -> Content:
        """The families take turns, and a family of pairs gives both boards before its next seed."""
        turn, place = divmod(number, len(self._supplies))
        family, supply = self._supplies[place]
        seed, board = divmod(turn, 2 if load_family(family).pair else 1)
        levels = [level_record(level) for level in supply.draw(self._seed + seed)]
        return self._start(family, self._suites[family], levels, board, self._settings)

    def _start(
        self,
        family: str,
        suite: Suite,
        levels: Sequence[LevelRecord],
        board: int,
        settings: dict[str, Any],
    ) -> Content:
        """A pair is posed together, or its limits on moves would tell which board can be won."""
        prompt = shipped("prompts", "mcp.jinja")
        task = task_without_examples(family, suite, mode=_MODE.name, prompt=prompt, **settings)
        lesson = task.pose(*levels)
        self._episode = _MODE.start(lesson.questions[board])
        return _content([*lesson.prefix(), *self._episode.messages()])


@cache
def _stand_ins() -> dict[str, Suite]:
    return families_of([paper_families()[0], f"knot-{LOWEST_RUNG}"])


def _look_alike(row: Mapping[str, Any]) -> list[LevelRecord]:
    """The other board of its pair, for an unwinnable row that does not carry its own limit."""
    if row["plan"] != "none" or "move_limit" in row or not shipped_name(row.get("family", "")):
        return []
    pair = draw(row["family"], row["seed"], split=split_of(board_of(row["text"])))
    return [level_record(level) for level in pair if level.moves]


def _content(messages: list[Message]) -> Content:
    def image(picture: Picture) -> dict[str, Any]:
        return {"type": "image", "image": Image.open(io.BytesIO(picture.png)).convert("RGB")}

    return to_chat(messages, image)[0]["content"]
