"""Levels: families read from `envs/`, boards sampled from them, and proofs that they are fair."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
