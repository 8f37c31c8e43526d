"""The public data sets, which lie beside the checkout and are no part of it."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("MODALSYM_DATA", Path(__file__).parents[2] / "shared" / "data"))


def shared(name):
    """The path of a public data file. The test is skipped without it."""
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not at hand")
    return DATA / name
