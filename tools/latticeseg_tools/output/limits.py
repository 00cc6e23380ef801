"""Putting into words that a limit of the process was reached. It must load when little else can."""

import errno
import resource


def reached_limit(error: BaseException) -> str | None:
    """The cause and the remedy, if a limit explains `error`."""
    number = getattr(error, "errno", None)
    if number in (errno.EMFILE, errno.ENFILE):
        return "too many files are open; raise `ulimit -n`, or use fewer --jobs"
    if number == errno.EAGAIN or (isinstance(error, RuntimeError) and "start new thread" in str(error)):
        return "no more processes or threads can start; raise `ulimit -u`, or use fewer --jobs"
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return "out of memory; use a smaller image, fewer classes or fewer --jobs"
    unloaded = type(error) is ImportError or (type(error) is OSError and number is None)
    if unloaded and resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return f"a library did not load ({str(error).strip()!r:.60}); raise `ulimit -v`"
    return None
