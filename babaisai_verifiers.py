"""The taskset `babaisai-verifiers`. verifiers looks for a top-level module of that name."""

from verifiers.v1.harnesses.null import NullHarness  # the default, as it runs no code

from babaisai.integrations.verifiers_taskset import Levels, LocalEnv

__all__ = ["Levels", "LocalEnv", "NullHarness"]
