import numpy as np


def assert_instances(data, expected):
    assert len(data) == len(expected)
    for found, wanted in zip(data, expected, strict=True):
        np.testing.assert_array_equal(found, np.array(wanted, float), strict=True)
