"""Modal symbolic learning: trees with exact rules, a model checker and feature selection."""

import lazy_loader

# The public names are listed in __init__.pyi, and load on first use so that start-up stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
