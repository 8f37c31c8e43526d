"""Modal operators on one large image or volume, which has no other instances to share a word with.

The runs of the last axis are packed into words for the passes along the other axes. The matrix of
bits is then transposed, so that the pass along the last axis is word-parallel too.
"""

import numpy as np

from modalsym.checking.operators import diamond
from modalsym.logic.frames import Frame
from modalsym.logic.relations import Product
from modalsym.runtime.jit import kernel
from modalsym.runtime.simd import transpose_bits

#: Below this many worlds the packing costs more than it saves.
LONE_FROM = 1 << 15


@kernel
def _transposed(bits: np.ndarray, columns: int) -> np.ndarray:
    result, tile = np.empty((columns, (len(bits) + 63) // 64), np.uint64), np.zeros(64, np.uint64)
    for first in range(0, len(bits), 64):
        for word in range(bits.shape[1]):
            for i in range(min(64, len(bits) - first)):
                tile[i] = bits[first + i, word]
            transpose_bits(tile)
            for i in range(min(64, columns - 64 * word)):
                result[64 * word + i, first // 64] = tile[i]
    return result


def lone_diamond(labels: np.ndarray, frame: Frame, products: tuple[Product, ...]) -> np.ndarray:
    """`<R>` of the `(worlds, 1)` bytes of one instance with two or more axes."""
    leading, last = Frame(frame.shape[:-1], frame.step[:-1]), Frame(frame.shape[-1:], frame.step[-1:])
    octets = np.packbits(labels.reshape(leading.size, last.size), axis=1, bitorder="little")
    words = np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64)
    reached = np.zeros((last.size, -(-leading.size // 64)), np.uint64)
    for product in products:
        halfway = _transposed(diamond(words, leading, (product[:-1],)), last.size)
        reached |= diamond(halfway, last, (product[-1:],))
    octets = _transposed(reached, leading.size).view(np.uint8)
    truth = np.unpackbits(octets, axis=1, count=last.size, bitorder="little")
    return np.negative(truth, out=truth).reshape(-1, 1)
