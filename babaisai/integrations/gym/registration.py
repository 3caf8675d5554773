"""A Gymnasium id for each family and for their mix, registered when babaisai is imported."""

from typing import Any

import gymnasium

from babaisai.levels.names import families, paper_families


def env_id(family: str) -> str:
    """An id cannot hold `#`. A family's version 1 is `-v0`, and NAME@2 is `-v1`."""
    name, _, version = family.partition("@")
    return f"BabaIsAI/{name.replace('#', '.')}-v{int(version or 1) - 1}"


def register_families() -> None:
    defaults: dict[str, dict[str, Any]] = {env_id(name): {"family": name} for name in families()}
    defaults[env_id("mix")] = {"families": paper_families(), "split": "train"}
    for name, options in defaults.items():
        if name not in gymnasium.registry:
            gymnasium.register(
                name,
                entry_point="babaisai.integrations.gym.env:BabaIsAIEnv",
                vector_entry_point="babaisai.integrations.gym.vector:BabaIsAIVectorEnv",
                kwargs=options,
            )
