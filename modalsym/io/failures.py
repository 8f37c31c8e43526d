"""Whatever goes wrong in reading a file, as an error that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from modalsym.data.options import option
from modalsym.errors import DataError, LimitError, ModalsymError


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Put the file's name before the errors of the block."""
    try:
        yield
    except ModalsymError as error:
        raise type(error)(f"{name}: {error}") from None
    except UnicodeError as error:
        raise DataError(
            f"{name} is not {getattr(error, 'encoding', 'valid')} text. Save it as UTF-8, or name its "
            f"encoding, as in {option('encoding', 'cp1252')} or 'utf-16'."
        ) from None
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror or error}.") from None
    except MemoryError:
        raise LimitError(f"{name} does not fit in the memory that is free.") from None


@contextmanager
def library_errors(kind: str) -> Iterator[None]:
    """Decoders raise all sorts of exceptions on a damaged file, and document few of them."""
    try:
        yield
    except (ModalsymError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise DataError(f"Not a valid {kind} file, or a damaged one ({str(error)[:200]}).") from None
