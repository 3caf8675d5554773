"""Steps and frames, beside Minigrid's."""

import statistics
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from babaisai.integrations.gym.episodes import Action
from benchmarks.rows import Row

PEER = "minigrid:MiniGrid-Empty-8x8-v0"
CROWDED = "babaisai:BabaIsAI/two_room-break_stop-make_win-distr_obj_rule-v0"
SAME_SIZE = "babaisai:BabaIsAI/make_win-distr_obj_rule-v0"  # 8×8 tiles, as the peer is
ENVIRONMENTS = 1024

Round = Callable[[], float]  # does some work, and says how much per second of CPU


def steps(quick: bool) -> Row:
    ours = _stepping(_warm(CROWDED, quick), 2_000 if quick else 20_000)
    return _compare("Environment steps, with observations", ours, _peer_steps(quick), 4, quick)


def vector_steps(quick: bool) -> Row:
    _warm(CROWDED, quick)
    envs = gymnasium.make_vec(CROWDED, ENVIRONMENTS, **_pool(quick))
    ours = _stepping_many(envs, len(Action), 202 if quick else 1010)
    work = f"Vector steps, {ENVIRONMENTS:,} environments, with observations and resets"
    if not find_spec("envpool"):
        return _compare(work, ours, _peer_steps(quick), 200, quick)
    import envpool

    pool = envpool.make_gymnasium(PEER.partition(":")[2], num_envs=ENVIRONMENTS, num_threads=1)
    peer = _stepping_many(pool, pool.action_space.n, 20 if quick else 300)
    return _compare(work, ours, peer, 1, quick, "EnvPool's Minigrid")


def frames(quick: bool) -> Row:
    ours = _rendering(_warm(SAME_SIZE, quick, render_mode="rgb_array"), 200 if quick else 3_000)
    peer = _rendering(gymnasium.make(PEER, render_mode="rgb_array"), 50 if quick else 500)
    return _compare("Frames rendered, 256×256", ours, peer, 5, quick)


def _pool(quick: bool) -> dict[str, int]:
    return {"pool_size": 16} if quick else {}


def _warm(name: str, quick: bool, **options: str) -> gymnasium.Env:
    """Certifying levels has a row of its own, so the pool is filled beforehand."""
    env = gymnasium.make(name, **_pool(quick), **options)
    env.reset(seed=0)
    for _ in range(3_000):
        env.reset()
    return env


def _peer_steps(quick: bool) -> Round:
    return _stepping(gymnasium.make(PEER), 500 if quick else 4_000)


def _random_actions(env: gymnasium.Env, count: int) -> list[int]:
    env.reset(seed=0)
    return np.random.default_rng(0).integers(env.action_space.n, size=count).tolist()


def _stepping(env: gymnasium.Env, count: int) -> Round:
    actions = _random_actions(env, count)

    def run() -> float:
        start = time.process_time()
        for action in actions:
            _, _, won, truncated, _ = env.step(action)
            if won or truncated:
                env.reset()
        return count / (time.process_time() - start)

    return run


def _stepping_many(envs: Any, choices: int, count: int) -> Round:
    envs.reset()
    actions = np.random.default_rng(0).integers(choices, size=(count, ENVIRONMENTS))

    def run() -> float:
        start = time.process_time()
        for batch in actions:
            envs.step(batch)
        return actions.size / (time.process_time() - start)

    return run


def _rendering(env: gymnasium.Env, count: int) -> Round:
    actions = _random_actions(env, count)

    def run() -> float:
        spent = 0.0
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()
            start = time.process_time()
            env.render()
            spent += time.process_time() - start
        return count / spent

    return run


def _compare(
    work: str, ours: Round, peer: Round, target: int, quick: bool, name: str = "Minigrid"
) -> Row:
    """Rounds alternate, so that a change in the machine's load falls on both."""
    _, *rounds = [(ours(), peer()) for _ in range(2 if quick else 8)]  # the first fills caches
    our_rate, peer_rate = map(statistics.median, zip(*rounds, strict=True))
    ratio = our_rate / peer_rate
    rates = f"{our_rate:,.0f}/s", f"{name}, {peer_rate:,.0f}/s"
    return Row(work, *rates, f"{ratio:,.1f}×", f"{target}×", ratio >= target)
