"""Our levels as a taskset for verifiers. Each takes one reply, which `babaisai.reward` scores."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

import verifiers.v1 as vf
from pydantic import BeforeValidator, Field, model_validator
from verifiers.v1.envs.single_agent import SingleAgentEnvConfig

from babaisai.errors import UserError
from babaisai.files import data_url
from babaisai.integrations.curriculum import listed
from babaisai.integrations.trl.dataset import Job, chat_rows
from babaisai.integrations.trl.rewards import reward
from babaisai.tasks.modes.registry import find_mode


class LevelsConfig(vf.TasksetConfig):
    suite: Annotated[list[str], BeforeValidator(listed)] = Field(["paper"])
    """Suites, families, their files, or files of mined knots."""
    split: str | None = None
    """train or test, which share no board. Default: train, but test for the bank's knots."""
    count: int | None = None
    """Levels in all. Default: 1000, or all the knots of the split."""
    seed: int = 0
    """Each family's first seed."""
    curriculum: bool = False
    """Order the levels from easy to hard."""
    mode: str | None = None
    """The way to answer. Default: plan, or moves for knots."""
    view: str = "text"
    """Show boards as text, image or both."""
    prompt: Path | None = None
    """A file of Jinja blocks that replace ours."""

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        """verifiers shows a fault here with no traceback."""
        if self.mode and find_mode(self.mode).interactive:
            raise UserError("A level of this taskset takes one reply. Set mode to plan or moves.")
        Job.of(self.suite, self.split, None)
        return self


class LevelData(vf.TaskData):
    row: dict[str, Any]  # of `babaisai.chat_rows`. The model sees only `prompt`.


class LevelTask(vf.Task[LevelData]):
    @vf.reward
    async def correct(self, trace: vf.Trace) -> float:
        return await self._reward(trace.last_reply, trace.is_truncated)

    async def validate(self, runtime: vf.Runtime) -> bool:
        return await self._reward(self.data.row["completion"], False) == 1

    async def _reward(self, completion: Any, truncated: bool) -> float:
        """In a thread, as checking a plan may take a search."""
        columns = {name: [value] for name, value in self.data.row.items()}
        return (await asyncio.to_thread(reward, [completion], truncated=[truncated], **columns))[0]


class Levels(vf.Taskset[LevelTask, LevelsConfig]):
    def load(self) -> Iterator[LevelTask]:
        own = LevelsConfig.model_fields.keys() - vf.TasksetConfig.model_fields.keys()
        settings = self.config.model_dump(include=own)
        for row in chat_rows(settings.pop("suite"), **settings):
            prompt = _with_picture(row.pop("prompt"), row.pop("image", b""))
            name = f"{row['family']}:{row['seed']}"
            data = LevelData(id=row["fingerprint"], name=name, prompt=prompt, row=row)
            yield LevelTask(data, self.config.task)


class LocalConfig(SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class LocalEnv(vf.Env[LocalConfig]):
    """By default it rents no sandbox, as the model can run no code."""

    async def run(self, task: vf.Task, agents: vf.Agents) -> None:
        await agents.agent.run(task)


def _with_picture(messages: list[dict[str, Any]], png: bytes) -> list[dict[str, Any]]:
    """A row keeps its picture apart from its prompt."""
    picture = {"type": "image_url", "image_url": {"url": data_url(png)}}
    for message in messages if png else ():
        message["content"] = [picture if it["type"] == "image" else it for it in message["content"]]
    return messages
