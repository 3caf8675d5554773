"""Give each family a Gymnasium id. Gymnasium has no plug-ins, so `import babaisai` does this."""

import gymnasium

from babaisai.levels.names import families


def env_id(family: str) -> str:
    """An id cannot hold `#`. A family's version 1 is `-v0`, and NAME@2 is `-v1`."""
    name, _, version = family.partition("@")
    return f"BabaIsAI/{name.replace('#', '.')}-v{int(version or 1) - 1}"


def register_families() -> None:
    for family in families():
        if env_id(family) not in gymnasium.registry:
            gymnasium.register(
                env_id(family),
                entry_point="babaisai.gym.env:BabaIsAIEnv",
                vector_entry_point="babaisai.gym.vector:BabaIsAIVectorEnv",
                kwargs={"family": family},
            )
