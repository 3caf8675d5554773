"""Families as a Minigrid environment. The Board is the truth, and `grid` is a view of it."""

import hashlib
from collections.abc import Mapping
from typing import Any

from gymnasium import Env, error, spaces
from minigrid.core.constants import COLOR_TO_IDX
from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Ball, Box, Door, Key, Wall, WorldObj
from minigrid.minigrid_env import MiniGridEnv

from babaisai.errors import UserError
from babaisai.game import Board, Piece, colour_of
from babaisai.integrations.gym import observation
from babaisai.integrations.gym.episodes import MOVES, POOL_SIZE, Action, Families, Mix, reward
from babaisai.levels import Level
from babaisai.views import frame

_MOVE_OF = dict(enumerate(MOVES))
_MINIGRID_OBJECTS = {"ball": Ball, "key": Key, "door": Door, "wall": Wall}


class BabaIsAIEnv(MiniGridEnv):
    """`reset(seed=s)` starts `generate(family, s, split=split)`."""

    level: Level
    board: Board
    _started = False

    def __init__(
        self,
        family: str = "",
        split: str = "test",
        pool_size: int | None = POOL_SIZE,
        render_mode: str | None = None,
        tile_size: int = 32,
        screen_size: int = 640,
        families: Families = (),
    ) -> None:
        self._mix = Mix(family or families, split, pool_size)
        width, height = self._mix.size
        super().__init__(
            MissionSpace(observation.mission),
            width=width + 2,
            height=height + 2,
            max_steps=self._mix.max_steps,
            render_mode=render_mode,
            screen_size=screen_size,
            highlight=False,
            tile_size=tile_size,
        )
        self.actions = Action  # type: ignore[assignment]
        self.action_space = spaces.Discrete(len(Action))
        self.observation_space = observation.space(width, height)
        self.agent_dir = self.step_count = 0
        self.board = Board(width, height, ())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        Env.reset(self, seed=seed)  # Minigrid's own would build a grid, and place one agent on it
        start = self._mix.start(seed, self.np_random)
        self.level, self.board, self.step_count = start.level, start.board, 0
        self._started = True
        if self._mix.tells_family:  # otherwise a limit that the user has set stands
            self.max_steps = start.max_steps
        if self.render_mode == "human":
            self.render()
        return observation.with_image(start.image.copy()), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._started:
            raise error.ResetNeeded("Call reset() before step().")
        try:
            move = _MOVE_OF[action.item() if hasattr(action, "item") else action]
        except (KeyError, TypeError, ValueError):
            raise UserError(
                f"Unknown action {action!r}. Use 0 to 4: idle, up, right, down, left."
            ) from None
        before, board = self.board, self.board.play(move)
        self.board, won = board, board.won
        self.step_count += 1
        paid = reward(self.step_count, self.max_steps) if won and not before.won else 0.0
        if self.render_mode == "human":
            self.render()
        return self.gen_obs(), paid, won, self.step_count >= self.max_steps, self._info()

    def set_weights(self, weights: Mapping[str, float]) -> None:
        """How often each family is drawn from now on. One that is left out is not drawn."""
        self._mix.set_weights(weights)

    def _info(self) -> dict[str, Any]:
        return {"family": self.level.family} if self._mix.tells_family else {}

    def gen_obs(self) -> dict[str, Any]:
        return observation.with_image(observation.encode(self.board))

    @property
    def grid(self) -> Grid:
        """A new Grid, with the top piece of each cell. Changing it does not change the game."""
        grid = Grid(self.width, self.height)
        grid.wall_rect(0, 0, self.width, self.height)
        for x, y in self.board.blocks:
            grid.set(x + 1, y + 1, Wall())
        for piece in self.board.pieces:
            grid.set(piece.x + 1, piece.y + 1, _world_object(piece))
        return grid

    @grid.setter
    def grid(self, _: Grid) -> None:
        """Minigrid's constructor sets this."""

    @property
    def agent_pos(self) -> tuple[int, int]:
        """The first cell with YOU in it, or the corner of the border if there is none."""
        return min(((you.x + 1, you.y + 1) for you in self.board.having("you")), default=(0, 0))

    @agent_pos.setter
    def agent_pos(self, _: Any) -> None:
        """Minigrid's constructor sets this."""

    def get_frame(
        self, highlight: bool = False, tile_size: int = 32, agent_pov: bool = False
    ) -> observation.Image:
        if agent_pov:
            raise UserError("The whole board is always in view. Use RGBImgObsWrapper.")
        return frame(self.board, tile_size, self.level.renaming if self._started else None)

    def gen_obs_grid(self, agent_view_size: int | None = None) -> Any:
        raise UserError("The whole board is always in view, so there is no partial view.")

    def pprint_grid(self) -> str:
        return str(self.board)

    def hash(self, size: int = 16) -> str:
        return hashlib.sha256(observation.encode(self.board).tobytes()).hexdigest()[:size]


class _Labelled(Box):
    """What Minigrid has no type for: a box whose state is a code, and whose colour marks a word."""

    def __init__(self, colour: str, label: int) -> None:
        super().__init__(colour)
        self.label = label

    def encode(self) -> tuple[int, int, int]:
        return (*super().encode()[:2], self.label)


def _world_object(piece: Piece) -> WorldObj:
    colour = colour_of(piece) or ""
    colour = colour if colour in COLOR_TO_IDX else "grey"
    if piece.word:
        return _Labelled("yellow", observation.code(piece.name))
    if piece.name in _MINIGRID_OBJECTS:
        return _MINIGRID_OBJECTS[piece.name](colour)
    return _Labelled(colour, observation.code(piece.name))
