"""Turn runs into tables and charts. All but `print_report` take the trials of `load_results`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
