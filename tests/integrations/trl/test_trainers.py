"""TRL's real trainers. These download a small model, and are skipped where TRL is not installed."""

import asyncio
import multiprocessing
import os
import queue
import random
import re
import shlex
from functools import partial
from pathlib import Path

import pytest

import babaisai

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # it is read on import
trl = pytest.importorskip("trl")

from datasets import Dataset  # noqa: E402
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer  # noqa: E402
from trl import chat_template_utils as templates  # noqa: E402

GUIDE = (Path(__file__).parents[3] / "docs/how-to/curriculum.md").read_text(encoding="utf-8")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no"}
PLACEHOLDER = {"prompt": [[{"role": "user", "content": ""}]]}  # TRL's, where there is no data set


def tiny_trainer(folder, template, generations, **options):
    tokenizer = AutoTokenizer.from_pretrained(MODEL, chat_template=template)
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(MODEL, num_hidden_layers=1))
    size = {"num_generations": generations, "per_device_train_batch_size": generations}
    settings = trl.GRPOConfig(folder, max_steps=2, max_completion_length=2, **size, **SMALL)
    return trl.GRPOTrainer(model, args=settings, processing_class=tokenizer, **options)


@pytest.mark.timeout(3600)
def test_the_guides_own_code_trains_on_knots_and_tests_on_others(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BABAISAI_SALT", raising=False)
    for command in re.findall(r"^babaisai (.*)", GUIDE, re.MULTILINE):
        ran = cli(*shlex.split(command))
        assert ran.returncode == 0, ran.stderr
    assert f"```text\n{ran.stdout}```" in GUIDE

    prompts, generate = [], trl.GRPOTrainer._generate_single_turn
    monkeypatch.setattr(
        trl.GRPOTrainer,
        "_generate_single_turn",
        lambda self, ids, *more: prompts.extend(ids) or generate(self, ids, *more),
    )
    names = {}
    for code in re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL):
        exec(code, names)

    trainer, trials = names["trainer"], names["trials"]
    rewards = [log["reward"] for log in trainer.state.log_history if "reward" in log]
    assert trainer.state.global_step == len(rewards) == 3
    for ids, row in zip(prompts[::2], trainer.train_dataset, strict=False):
        assert row["rung"] == 4
        assert row["prompt"][0]["content"] in trainer.processing_class.decode(ids)
    assert len(prompts) == 6 and trials.attrs["finished"] and len(trials) == 9
    assert not set(trials.board) & set(trainer.train_dataset["text"])


@pytest.mark.parametrize("name", ["qwen3_thinking_2507", "deepseek_r1_distill", "qwen2_5"])
def test_a_draft_that_is_cut_off_earns_nothing_from_the_trainer(name, tmp_path):
    (row,) = babaisai.chat_rows("goto_win", 1)
    template, answer = getattr(templates, f"{name}_chat_template"), row["completion"][0]["content"]
    paid = []

    def reward(**arguments):
        paid.append(babaisai.reward(**arguments))
        return paid[-1]

    data = Dataset.from_list([row])
    trainer = tiny_trainer(tmp_path, template, 3, reward_funcs=reward, train_dataset=data)
    tokenizer = trainer.processing_class
    whole = answer if name == "qwen2_5" else f"Plan: none\n</think>\n\n{answer}"
    texts = [f"Let me see.\n{answer}", f"{answer}\nWait, is the", whole + tokenizer.eos_token]
    trainer._generate_single_turn = lambda *_: (tokenizer(texts)["input_ids"], None, None)
    trainer.train()
    assert paid == [[0, 0, 1]] * 2


def test_a_batch_of_the_trainer_plays_one_level_and_the_next_another(tmp_path):
    shown = []

    def seen(prompts, **_):
        shown.append({prompt[0]["content"] for prompt in prompts})
        return [0] * len(prompts)

    options = {"reward_funcs": seen, "environment_factory": babaisai.PlayEnvironment}
    tiny_trainer(tmp_path, templates.qwen2_5_chat_template, 2, **options).train()
    assert [len(batch) for batch in shown] == [1, 1] and shown[0] != shown[1]


@pytest.mark.parametrize("has_rows", [False, True])
def test_a_group_of_the_asynchronous_trainer_plays_one_level(has_rows, tmp_path):
    """Its own loop deals out the instances. The model's server and the scoring are left out."""
    pytest.importorskip("aiohttp")
    from trl.trainer.async_grpo_trainer import AsyncRolloutLoop, Rollout

    class Loop(AsyncRolloutLoop):
        def _fits_token_allowance(self):
            return True

        async def generate_one(self, prompt, tools, group_id=0):
            await asyncio.sleep(rng.random() / 50)
            return Rollout([{"role": "assistant", "content": tools[0]("idle")}], [0], [])

    async def twenty_groups():
        async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
            generating = tasks.create_task(loop._generate_loop(asyncio.Event()))
            groups = [await loop._groups_to_score.get() for _ in range(20)]
            generating.cancel()
        return groups

    rng, rows = random.Random(0), babaisai.chat_rows("make_win", 30, mode="play")
    loop = Loop(
        trl.AsyncGRPOConfig(tmp_path, num_generations=4, max_concurrent_rollouts=6, **SMALL),
        MODEL,
        Dataset.from_list(rows) if has_rows else Dataset.from_dict(PLACEHOLDER),
        [],
        AutoTokenizer.from_pretrained(MODEL, chat_template=templates.qwen2_5_chat_template),
        [0],
        queue.Queue(),
        *(multiprocessing.Value("d") for _ in range(3)),
        multiprocessing.Event(),
        queue.Queue(),
        queue.Queue(),
        environment_factory=partial(babaisai.PlayEnvironment, "make_win"),
    )
    groups = asyncio.run(twenty_groups())
    boards = [{said["content"] for (said,) in group.completions} for group in groups]
    assert [len(each) for each in boards] == [1] * 20
    assert len(set().union(*boards)) >= 15
