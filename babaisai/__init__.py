"""Test whether a model can win a puzzle by rewriting its rules.

The public names are in `__init__.pyi`. Each loads on first use, so that importing stays quick.
"""

import lazy_loader

from babaisai.integrations.gym import registration

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

registration.register_families()
