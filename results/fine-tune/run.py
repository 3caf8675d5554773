"""Fine-tune a small model on three plan templates, and evaluate it before and after on all four.

Usage: python results/fine-tune/run.py OUT. The weights are not kept.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import SFTConfig, SFTTrainer

import babaisai

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAINED = ["two_room-goto_win", "two_room-make_win", "two_room-break_stop-goto_win"]
HELD_OUT = "two_room-break_stop-make_win"
PROMPT = Path(__file__).with_name("short.jinja")
ROWS, BATCH, MOST_MINUTES, MAX_NEW_TOKENS = 720, 2, 44, 40

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)


def smollm2(messages: list[babaisai.Message]) -> babaisai.Reply:
    chat = babaisai.to_chat(messages)
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    output = model.generate(
        **inputs, max_new_tokens=MAX_NEW_TOKENS, do_sample=False, use_cache=True
    )
    tokens = output[0, inputs["input_ids"].shape[1] :]
    status = "answered" if tokens[-1] == tokenizer.eos_token_id else "truncated"
    return babaisai.Reply(tokenizer.decode(tokens, skip_special_tokens=True), status)


def evaluate(when: str) -> None:
    model.eval()
    smollm2.name = f"SmolLM2-135M-Instruct {when}"
    posing = {"view": "text", "shots": 0, "prompt": PROMPT, "track": "unaided"}
    size = {"seeds": 1, "levels": 30, "generations": 1}
    babaisai.evaluate(smollm2, [*TRAINED, HELD_OUT], out=sys.argv[1], **posing, **size)


class TimeLimit(TrainerCallback):
    def on_train_begin(self, args, state, control, **_):
        self.end = time.monotonic() + 60 * MOST_MINUTES

    def on_step_end(self, args, state, control, **_):
        control.should_training_stop |= time.monotonic() > self.end


def train(folder: str) -> None:
    file = f"{folder}/train.parquet"
    flags = ["--chat", "--view=text", f"--prompt={PROMPT}", f"--count={ROWS}", f"--out={file}"]
    subprocess.run([sys.executable, "-m", "babaisai", "generate", *TRAINED, *flags], check=True)
    settings = SFTConfig(
        folder,
        num_train_epochs=1,
        per_device_train_batch_size=BATCH,
        learning_rate=1e-4,
        warmup_steps=10,
        bf16=False,
        activation_checkpointing=False,
        save_strategy="no",
    )
    rows = load_dataset("parquet", data_files=file, split="train")
    trainer = SFTTrainer(model, settings, train_dataset=rows, processing_class=tokenizer)
    trainer.add_callback(TimeLimit)
    trainer.train()


evaluate("before fine-tuning")
with tempfile.TemporaryDirectory() as scratch:
    train(scratch)
evaluate("after fine-tuning")
