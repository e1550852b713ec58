"""The one way to declare a Numba kernel.

Kernels are serial and release the GIL. `chunks.run_chunks` spreads them over the cores, because
Numba's own threads survive neither a fork nor a threaded Dask worker.
"""

import sys
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Roughly what it takes to import Numba, and then to load a kernel from its cache.
_IMPORT_SECONDS = 0.35
_LOADING_SECONDS = 0.05


class Kernel(Generic[P, T]):
    """A function that Numba compiles when it is first called. Kernels may call each other."""

    def __init__(self, function: Callable[P, T]) -> None:
        update_wrapper(self, function)
        self.plain = function
        self._forgone = 0.0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = self._compiled(*args, **kwargs)
        return result

    def pays(self, seconds: float) -> bool:
        """Whether to use the kernel for work that would take `seconds` without it.

        It pays once the time spent without it, over all calls, would have loaded it. The answer
        depends on what ran before, so both ways must give the very same result.
        """
        self._forgone += seconds
        return self._forgone > _LOADING_SECONDS + _IMPORT_SECONDS * ("numba" not in sys.modules)

    @cached_property
    def _compiled(self) -> Any:
        from numba import njit

        try:
            return njit(self.plain, nogil=True, error_model="numpy", cache=True)
        except RuntimeError:  # No folder is writable.
            return njit(self.plain, nogil=True, error_model="numpy")

    @property
    def _numba_type_(self) -> Any:
        return self._compiled._numba_type_

    def __reduce__(self) -> str:
        return self.plain.__qualname__


def kernel(function: Callable[P, T]) -> Kernel[P, T]:
    """Declare a module-level function as a kernel."""
    return Kernel(function)
