"""Draw the pictures of the README and the manual.

python examples/pictures.py docs/images
"""

import argparse
import io
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import modalsym as ms


def save_small(figure: Figure, path: Path) -> None:
    """With a palette, a plot takes a third of the room."""
    figure.savefig(drawn := io.BytesIO(), dpi=110)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(f"Wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(), help="where to write them")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    tree = ms.ModalTreeClassifier().fit(*ms.datasets.blobs(400, seed=0))
    X, y = ms.datasets.blobs(10, seed=1)
    why = ms.explain(tree, X, instance=int(y.argmax()))
    print(why)
    save_small(why.plot(figure=Figure()), folder / "rule.png")
    save_small(ms.plot_relations(Figure()), folder / "relations.png")


if __name__ == "__main__":
    main()
