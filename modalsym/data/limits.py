"""How much data is taken into memory."""

from modalsym.errors import LimitError

MAX_BYTES = 4 * 10**9
#: Missing points that a reader adds may outnumber the given ones by this much, or reach `FREE_PADDING`.
MAX_PADDING_RATIO = 100
FREE_PADDING = 10**7


def check_size(size: float, what: str) -> None:
    """Refuse `size` bytes if they are past the limit."""
    if size > MAX_BYTES:
        raise LimitError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, and the limit is {MAX_BYTES / 1e9:g} GB. "
            "Larger data is read in chunks from a .npy file or a Zarr store."
        )


def check_padding(padded: float, given: int, what: str) -> None:
    """Refuse to blow a few values up into a vast array of missing ones, as one mistyped date would."""
    if padded > max(FREE_PADDING, MAX_PADDING_RATIO * given):
        raise LimitError(
            f"{what} would turn {given:,} values into {padded:,.0f}, and the limit is "
            f"{MAX_PADDING_RATIO} times as many."
        )
    check_size(8 * padded, what)
