"""Progress on standard error, so that standard output stays a command's result."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 0.5
_LOG_SECONDS = 10.0


@contextlib.contextmanager
def bar(description: str, unit: str = "it") -> Iterator[Callable[[int, int], None]]:
    """A `progress(done, total)` callback that moves a bar; a total of 0 is unknown.

    Short work shows nothing, and a log file gets an update now and then.
    """
    live = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_SECONDS if live else _LOG_SECONDS)
    shown: Any = None

    def move(done: int, total: int) -> None:
        nonlocal shown
        if shown is not None:
            shown.total = total or None
            shown.update(done - shown.n)
        elif time.monotonic() >= due and done != total:
            from tqdm import tqdm

            interval = 0.1 if live else _LOG_SECONDS
            shown = tqdm(
                desc=description,
                total=total or None,
                initial=done,
                unit=unit,
                leave=not live,  # In a log, the line must end before the next begins.
                mininterval=interval,
            )

    try:
        yield move
    finally:
        if shown is not None:
            shown.close()


def track(
    items: Iterable[Item], description: str, total: int | None = None, unit: str = "it"
) -> Iterator[Item]:
    """`items`, with a bar."""
    total = total or (len(items) if isinstance(items, Sized) else 0)
    with bar(description, unit) as move:
        for done, item in enumerate(items, 1):
            yield item
            move(done, total)


def note(text: str) -> None:
    """One line that leaves any bar whole: before a long silent step, or for a warning."""
    from tqdm import tqdm

    tqdm.write(text, file=sys.stderr)
