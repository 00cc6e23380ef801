"""Numba's decorator, with a cache that is safe to share and sees edits to callees."""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import is_jitted

from latticeseg._support.cache import cache_folder, digest
from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import atomic_write, overseen

_njit: Any = numba.njit
"""Its type stubs lack the options that we use."""


def kernel(
    function: Callable[..., Any] | None = None, *, allocates: bool = False, reorders: bool = False
) -> Any:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk.

    An edit in its folder, in this one, or in that of a compiled function that it imports renews the cache.
    Unless it `allocates`, it can neither make nor return arrays, and it loads and compiles faster.
    If it `reorders`, its float sums may be vectorised.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, reorders=reorders)
    fastmath = {"reassoc", "contract"} if reorders else False
    dispatcher = _njit(
        function, nogil=True, fastmath=fastmath, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates
    )
    dispatcher._cache = _Cache(function)
    return dispatcher


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return _njit(
        function, forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


@functools.cache
def _digest(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).digest()


class _Cache(NullCache):
    """One sealed file for each signature. Numba's own index can name the wrong file after racing writers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        callees = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
        self._folders = sorted({Path(inspect.getfile(code)).parent for code in (function, kernel, *callees)})
        self._stamp = b"".join(map(_digest, self._folders))

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = digest([self._folders, signature, codegen.magic_tuple(), numba.__version__, sys.version])
        return cache_folder() / "kernels" / f"{self._name}-{key}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        seal, payload = content[:32], content[32:]
        if seal != self._seal(payload):
            return None
        # Loading all of Numba's implementations is slow, and only code that calls its allocator needs it.
        if b"NRT_" in payload:
            context.refresh()
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return
        path = self._path(signature, result.codegen)
        payload = serialize.dumps(result._reduce())
        # A full disk costs the next process a compilation, and this one nothing.
        with contextlib.suppress(LatticesegError, OSError), overseen(), atomic_write(path) as draft:
            draft.write_bytes(self._seal(payload) + payload)

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()
