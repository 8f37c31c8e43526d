"""`Layout`: an alphabet's frame, relations and scopes, as the kernels take them."""

import functools
from typing import NamedTuple

import numpy as np

from modalsym.checking.operators import room_needed
from modalsym.checking.scopes import scope_truth
from modalsym.data.dataset import Dataset
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.relations import Relation
from modalsym.trees.alphabet import Alphabet


class Layout(NamedTuple):
    """Sets of worlds are rows of bits."""

    worlds: int
    cells: np.ndarray
    #: The converse of relation r is the union of `products[product_starts[r]:product_starts[r + 1]]`.
    products: np.ndarray
    product_starts: np.ndarray
    #: The scratch space of a modal operator, for each word of instances.
    room: int
    #: `(shapes, scopes, words)`: the worlds of each scope, on each shape of instance.
    masks: np.ndarray
    #: `(shapes, spots)`: the world of each spot, or -1.
    spots: np.ndarray
    #: `(shapes,)`: the world at which an instance starts, or -1.
    starts: np.ndarray


#: A table's rows have one world, which is their only spot, and no relation leads anywhere.
_ONE_WORLD = Layout(
    worlds=1,
    cells=np.empty(0, np.int64),
    products=np.empty((0, 0), np.int64),
    product_starts=np.zeros(3, np.int64),
    room=0,
    masks=np.ones((1, 1, 1), np.uint64),
    spots=np.zeros((1, 1), np.int64),
    starts=np.zeros(1, np.int64),
)


def distinct_shapes(data: Dataset) -> tuple[tuple[tuple[int, ...], ...], np.ndarray]:
    if not data.ragged:
        return (data.shape[2:],), np.zeros(len(data), np.int64)
    shapes, shape_of = np.unique(data.shapes, axis=0, return_inverse=True)
    return tuple(map(tuple, shapes.tolist())), shape_of.ravel()


def lay_out(alphabet: Alphabet, shapes: tuple[tuple[int, ...], ...]) -> Layout:
    if not alphabet.d:
        return _ONE_WORLD
    extents = np.array(shapes, np.int64)
    frame = Frame.of(extents.max(axis=0), alphabet.step)
    masks = np.zeros((len(shapes), len(alphabet.scopes), -(-frame.size // 64) * 8), np.uint8)
    truth = functools.cache(lambda atom: scope_truth(atom, frame, extents).T)
    for index, scope in enumerate(alphabet.scopes):
        holds = functools.reduce(np.logical_and, map(truth, f.conjuncts(scope)))
        masks[:, index, : -(-frame.size // 8)] = np.packbits(holds, axis=1, bitorder="little")
    spots = frame.index(np.minimum(alphabet.spots, extents[:, None, :, None]), extents[:, None])
    whole = frame.index(np.stack([0 * extents, extents], axis=-1), extents)
    return Layout(
        frame.size,
        np.array(frame.cells, np.int64),
        *_products(alphabet.all_relations, alphabet.d),
        room_needed(frame, 1),
        masks.view(np.uint64),
        np.ascontiguousarray(spots),
        whole if alphabet.start is None else spots[:, alphabet.start].copy(),
    )


@functools.lru_cache(maxsize=32)
def _products(relations: tuple[Relation, ...], d: int) -> tuple[np.ndarray, np.ndarray]:
    unions = [relation.converse_products(d) for relation in relations]
    products = [product for union in unions for product in union]
    return np.array(products, np.int64).reshape(len(products), d), np.cumsum([0, *map(len, unions)])
