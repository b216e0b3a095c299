"""How upred compiles its hot loops.

Kernels never allocate: Python reserves room and hands them arrays. That lets numba drop reference
counting (`_nrt=False`), without which small functions over a NamedTuple of arrays run up to twenty
times slower.
"""

import gc
import pickle
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonRewrites
from numba.extending import register_jitable

from upred import cache

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _KernelCache(CompileResultCacheImpl, NullCache):  # type: ignore[misc]
    """Keeps a kernel in `upred.cache`. numba's own cache misses a change in another file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        data = cache.load(self._key(signature, context.codegen()))
        return None if data is None else self.rebuild(context, pickle.loads(data))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses hold in one process only
            cache.store(
                self._key(signature, compiled.codegen), serialize.dumps(self.reduce(compiled))
            )

    def _key(self, signature: Any, codegen: Any) -> str:
        name = self._function.__module__, self._function.__qualname__
        tools = sys.version, numba.__version__, np.__version__, codegen.magic_tuple()
        return repr((name, str(signature), tools, numba.config.BOUNDSCHECK, str(numba.config.OPT)))


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        # numba compiles a function anew for each set of callers' flags, so these are made equal.
        seen_by_callees = ConfigStack().top()
        seen_by_callees.forceinline, seen_by_callees.no_cpython_wrapper = False, True
        [pipeline] = super().define_pipelines()
        pipeline.passes[:] = [step for step in pipeline.passes if step[0] is not NopythonRewrites]
        return [pipeline]  # without the pass that fuses array expressions, which allocate


class _CachedKernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        options = {"nopython": True, "boundscheck": None, **_OPTIONS}
        super().__init__(function, {}, options, pipeline_class=_KernelCompiler)
        self._cache = _KernelCache(function)

    def compile(self, signature: Any) -> Any:
        """The collector waits, since it would walk numba's many lasting objects again and again."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if collecting:
                gc.enable()


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that only kernels call. It is optimised as part of each of them.

    numba would also optimise it alone and make machine code, again at every level of calls.
    """

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)  # no machine code, so no environment

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout  # noqa: SLF001

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(_KernelCompiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


_helper = partial(register_jitable, pipeline_class=_HelperCompiler, **_OPTIONS)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. The result is cached on disk."""
    return cast(F, _CachedKernel(function))


def inline[F: Callable[..., Any]](function: F) -> F:
    """Mark a small function to be compiled into the kernels that call it.

    Called from Python, it stays ordinary Python.
    """
    return cast(F, _helper(forceinline=True)(function))


def routine[F: Callable[..., Any]](function: F) -> F:
    """As `inline`, for a large or rarely run function, which is compiled once and called."""
    return cast(F, _helper()(function))


@inline
def natural(index: int) -> np.uint64:
    """An index known not to be negative, which spares numba's test for one on every access."""
    return np.uint64(index)


def direct[F: Callable[..., Any]](function: F) -> F:
    """A kernel that skips numba's type dispatch, which costs microseconds on tuples of records.

    Nothing checks the arguments after the first call, so they must always have the same types.
    """
    entry = None

    def call(*arguments: object) -> object:
        nonlocal entry
        if entry is None:
            entry = cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(F, call)
