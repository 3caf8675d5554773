"""The vector environment: many boards on the compiled kernel, each played as in `env.py`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import error, spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from babaisai.errors import UserError, unknown
from babaisai.integrations.gym import observation
from babaisai.integrations.gym.batch import Batch
from babaisai.integrations.gym.episodes import POOL_SIZE, Action, Families, Mix, reward
from babaisai.levels import Level
from babaisai.views import frame


class BabaIsAIVectorEnv(VectorEnv):
    """What `gymnasium.make_vec` gives. See docs/reference/gymnasium.md."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        family: str = "",
        num_envs: int = 1,
        split: str = "test",
        pool_size: int | None = POOL_SIZE,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        tile_size: int = 32,
        families: Families = (),
    ) -> None:
        if num_envs < 1:
            raise UserError(f"num_envs must be 1 or more, not {num_envs}.")
        if render_mode not in (None, "rgb_array"):
            raise unknown("render mode", str(render_mode), ["rgb_array"])
        self._mix = Mix(family or families, split, pool_size)
        self.num_envs, self.render_mode, self.tile_size = num_envs, render_mode, tile_size
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.max_steps = self._mix.max_steps
        # As with TimeLimit on the single one, a lower limit leaves the reward as it is.
        asked = max_episode_steps or 0
        self._limit = asked if asked > 0 else self.max_steps

        self.single_action_space = spaces.Discrete(len(Action))
        self.single_observation_space = observation.space(*self._mix.size)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

        self._batch = Batch(num_envs, *self._mix.size)
        self._randoms: dict[int, np.random.Generator] = {}
        self._steps = np.zeros(num_envs, np.int64)
        self._allowed = np.ones(num_envs, np.int64)  # steps, by each level's family
        self._families = np.full(num_envs, None, object)
        self._ended = np.zeros(num_envs, np.bool_)
        self._missions = (observation.mission(),) * num_envs

    @property
    def levels(self) -> tuple[Level, ...]:
        """The level that each environment is in."""
        return tuple(self._batch.starts[i].level for i in range(self.num_envs))

    def set_weights(self, weights: Mapping[str, float]) -> None:
        """How often each family is drawn from now on. One that is left out is not drawn."""
        self._mix.set_weights(weights)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        count = self.num_envs
        if seed is None or isinstance(seed, int):
            super().reset(seed=seed)
            seed = [None] * count if seed is None else range(seed, seed + count)
        if len(seed) != count:
            raise UserError(f"There are {len(seed)} seeds for {count} environments. Give one each.")
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, np.bool_)))
        if mask.shape != (count,) or mask.dtype != np.bool_:
            raise UserError(f"reset_mask must be an array of {count} booleans.")
        for i in np.flatnonzero(mask).tolist():
            if seed[i] is not None or i not in self._randoms:
                self._randoms[i], _ = seeding.np_random(seed[i])
            self._start(i, seed[i])
        self._ended[mask] = False
        return self._observations(), self._info(mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        moves, waiting = self._moves(actions), self._ended.nonzero()[0]
        if len(waiting):
            if self.autoreset_mode is AutoresetMode.DISABLED:
                raise error.ResetNeeded("An episode has ended. Reset it with a reset_mask.")
            moves[waiting] = -1
        won = self._batch.step(moves)
        self._steps += 1
        self._restart(waiting)
        rewards = won * reward(self._steps, self._allowed)
        truncated = self._steps >= np.minimum(self._allowed, self._limit)
        self._ended = won | truncated
        info: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            ended, final = self._ended, np.full(self.num_envs, None, object)
            for i in ended.nonzero()[0].tolist():
                final[i] = observation.with_image(self._batch.images[i].copy())
            info = {"final_obs": final, "_final_obs": ended, "final_info": self._info(ended)}
            info["_final_info"] = ended.copy()
            self._restart(ended.nonzero()[0])
            self._ended = np.zeros_like(ended)
        return self._observations(), rewards, won, truncated, info | self._info()

    def render(self) -> tuple[observation.Image, ...] | None:
        if self.render_mode is None:
            return None
        self._need_reset()
        return tuple(
            frame(self._batch.board(i), self.tile_size, level.renaming)
            for i, level in enumerate(self.levels)
        )

    def _need_reset(self) -> None:
        if len(self._batch.starts) < self.num_envs:
            raise error.ResetNeeded("Call reset() first.")

    def _moves(self, actions: Any) -> Any:
        """A copy of the actions, checked: the compiled loop trusts them."""
        self._need_reset()
        given = np.asarray(actions)
        if given.shape == (self.num_envs,) and given.dtype.kind in "iu":
            moves = given.astype(np.int64)
            if moves.view(np.uint64).max() < len(Action):
                return moves
        raise UserError(
            f"Give {self.num_envs} actions, each a whole number from 0 to 4: "
            "idle, up, right, down, left."
        )

    def _restart(self, indexes: Any) -> None:
        for i in indexes.tolist():
            self._start(i, None)

    def _start(self, i: int, seed: int | None) -> None:
        start = self._mix.start(seed, self._randoms[i])
        self._batch.load(i, start)
        self._steps[i], self._allowed[i], self._families[i] = 0, start.max_steps, start.level.family

    def _info(self, mask: Any = True) -> dict[str, Any]:
        if not self._mix.tells_family:
            return {}
        mask = np.full(self.num_envs, mask)
        return {"family": np.where(mask, self._families, np.array(None)), "_family": mask}

    def _observations(self) -> dict[str, Any]:
        directions = np.zeros(self.num_envs, np.int64)
        images = self._batch.images.copy()
        return {"image": images, "direction": directions, "mission": self._missions}
