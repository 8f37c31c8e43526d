"""Generators whose label is one known formula, about events at places that vary.

Both classes hold as many events of each kind, so the label lies in how two events are related.
"""

from collections.abc import Callable

import numpy as np

from modalsym.data.dataset import Dataset

#: The formula that is true of exactly the instances with label 1.
RULES = {
    "order": "<U>(min(a) > 3 & <L>min(b) > 3)",
    "response": "[U](min(temp) > 3 -> <A>max(blood) < -3)",
    "patches": "[U](min(red) > 125 -> <EC>max(green) < 64)",
    "voxels": "[U](min(hot) > 3 -> <EC>max(dense) < -3)",
    "episodes": "[U](min(fever) > 3 & !<PPi>min(fever) > 3 -> <A>max(pressure) < -3)",
    "blobs": "[U](min(red) > 3 & !<PPi>min(red) > 3 -> <EC>max(green) < -3)",
    "tremors": "<U>(size >= 6 & roughness(hand) > 9 & <L>min(alarm) > 3)",
}

Generated = tuple[Dataset, np.ndarray]
_Plant = Callable[[np.random.Generator, np.ndarray, bool], None]


def _generate(
    count: int, seed: int | None, variables: list[str], shape: tuple[int, ...], plant: _Plant
) -> Generated:
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 0.5, (count, len(variables), *shape))
    labels = rng.permutation(count) % 2
    for instance, label in zip(values, labels, strict=True):
        plant(rng, instance, bool(label))
    return Dataset(values, variables), labels


def _neighbours(
    rng: np.random.Generator, shape: tuple[int, ...], count: int, widest: int, all_touch: bool
) -> tuple[list[tuple[slice, ...]], tuple[np.ndarray, ...]]:
    """Boxes that stand apart, and a point by each. All the points touch their box, or all but one."""
    while True:
        sides = rng.integers(min(2, widest), widest + 1, (count, len(shape)))
        starts = rng.integers(0, np.array(shape) - sides + 1)
        stops = starts + sides
        gaps = np.maximum(starts[:, None] - stops, starts - stops[:, None]).max(axis=2)
        grid = np.indices(shape).reshape(len(shape), -1).T
        # A point is at 0 from a box that it touches, and at -1 or less from one that holds it.
        away = np.maximum(starts[:, None] - grid - 1, grid - stops[:, None]).max(axis=2)
        wanted = np.arange(count) == (-1 if all_touch else 0)
        allowed = (away == wanted[:, None]) & (away >= 0).all(axis=0) & (all_touch | (away[0] > 0))
        if (gaps > 0).sum() == count * (count - 1) and allowed.any(axis=1).all():
            chosen = [rng.choice(np.flatnonzero(own)) for own in allowed]
            if len(set(chosen)) == count:
                boxes = [tuple(map(slice, *ends)) for ends in zip(starts, stops, strict=True)]
                return boxes, tuple(grid[chosen].T)


def _touching(most: int, widest: int) -> _Plant:
    def plant(rng: np.random.Generator, instance: np.ndarray, label: bool) -> None:
        boxes, points = _neighbours(rng, instance.shape[1:], int(rng.integers(2, most + 1)), widest, label)
        for box in boxes:
            instance[0][box] += 6
        instance[1][points] -= 6

    return plant


def _answered(widest: int) -> _Plant:
    def plant(rng: np.random.Generator, instance: np.ndarray, label: bool) -> None:
        room = widest + 3
        slots = (instance.shape[1] - room + 1) // room
        taken = rng.choice(slots, rng.integers(2, min(slots, 4) + 1), replace=False)
        starts = room * taken + rng.integers(room)
        stops = starts + rng.integers(min(2, widest), widest + 1, len(starts))
        for start, stop in zip(starts, stops, strict=True):
            instance[0, start:stop] += 6
        stops[0] += not label
        instance[1, stops] -= 6

    return plant


def _in_turn(shape: Callable[[int], np.ndarray]) -> _Plant:
    def plant(rng: np.random.Generator, instance: np.ndarray, label: bool) -> None:
        length = instance.shape[1]
        width = max(2, length // 8)
        lag = rng.integers(3 * width // 2, 2 * width + 2)
        early = rng.integers(length - lag - width + 1)
        first, second = (early, early + lag) if label else (early + lag, early)
        instance[0, first : first + width] += shape(width)
        instance[1, second : second + width] += 6

    return plant


def order(n: int = 400, seed: int | None = 0, length: int = 96) -> Generated:
    """Series. Label 1: the burst in `a` comes before the burst in `b`.

    >>> order(10)[0]
    Dataset(10 instances, 4 variables, 96 points)
    """
    return _generate(n, seed, list("abcd"), (length,), _in_turn(lambda width: np.full(width, 6.0)))


def tremors(n: int = 400, seed: int | None = 0, length: int = 64) -> Generated:
    """Series. Label 1: the hand shakes before the alarm. Its slow swings are as wide, so extremes fail.

    >>> tremors(10)[0].variables
    ('hand', 'alarm', 'other')
    """
    shake = _in_turn(lambda width: 6.0 * (-1) ** np.arange(width))

    def plant(rng: np.random.Generator, instance: np.ndarray, label: bool) -> None:
        shake(rng, instance, label)
        swing = 6 * np.sin(rng.uniform(0, 2 * np.pi) + np.arange(length) * 4 * np.pi / length)
        instance[0] += np.where(np.abs(instance[0]) > 3, 0, swing)

    return _generate(n, seed, ["hand", "alarm", "other"], (length,), plant)


def response(n: int = 400, seed: int | None = 0, length: int = 30) -> Generated:
    """Series. Label 1: every peak of `temp` is followed at once by a dip of `blood`.

    >>> response(10)[0].variables
    ('temp', 'blood', 'pulse')
    """
    return _generate(n, seed, ["temp", "blood", "pulse"], (length,), _answered(1))


def episodes(n: int = 400, seed: int | None = 0, length: int = 32) -> Generated:
    """Series. Label 1: every whole episode of `fever`, 2 to 4 points long, ends with a dip of `pressure`.

    >>> episodes(10)[0].variables
    ('fever', 'pressure', 'pulse')
    """
    return _generate(n, seed, ["fever", "pressure", "pulse"], (length,), _answered(4))


def patches(n: int = 400, seed: int | None = 0, side: int = 8) -> Generated:
    """Colour images. Label 1: every red pixel touches a dark one.

    >>> patches(10)[0]
    Dataset(10 instances, 3 variables, 8 x 8 points)
    """

    def plant(rng: np.random.Generator, image: np.ndarray, label: bool) -> None:
        for channel, (low, high) in zip(image, ((0, 110), (80, 256), (0, 256)), strict=True):
            channel[:] = rng.integers(low, high, channel.shape)
        reds, darks = _neighbours(rng, (side, side), int(rng.integers(2, 4)), 1, label)
        for pixel in reds:
            image[0][pixel] = rng.integers(140, 256)
        image[1][darks] = rng.integers(0, 50, len(reds))

    return _generate(n, seed, ["red", "green", "blue"], (side, side), plant)


def blobs(n: int = 400, seed: int | None = 0, side: int = 8) -> Generated:
    """Images. Label 1: every whole red blob, 2 or 3 pixels a side, touches a dark pixel.

    >>> blobs(10)[0].shape
    (10, 3, 8, 8)
    """
    return _generate(n, seed, ["red", "green", "blue"], (side, side), _touching(2, 3))


def voxels(n: int = 400, seed: int | None = 0, side: int = 4) -> Generated:
    """Volumes. Label 1: every hot voxel touches a hollow one.

    >>> voxels(10)[0].shape
    (10, 3, 4, 4, 4)
    """
    return _generate(n, seed, ["hot", "dense", "other"], (side,) * 3, _touching(2, 1))
