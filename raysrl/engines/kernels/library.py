"""Finds and calls a compiled build of the kernels."""

import ctypes
import importlib.util
from functools import cache

import numpy as np

from raysrl.core.errors import RaysrlError
from raysrl.engines.kernels.builds import INSTRUCTION_SETS, library_name
from raysrl.engines.kernels.layout import padded, whole_blocks
from raysrl.engines.kernels.structures import Struct


class Library:
    """A loaded build. Calls release Python's lock, and keep no state, so they survive a fork."""

    def __init__(self, instruction_set: str, path: str) -> None:
        self.instruction_set, self.path, self._functions = instruction_set, path, ctypes.CDLL(path)
        for struct in Struct.__subclasses__():
            name, in_python = struct.__name__, ctypes.sizeof(struct)
            in_c = ctypes.c_int64.in_dll(self._functions, f"size_of_{name}").value
            if in_python != in_c:
                raise RaysrlError(
                    f"{path}: {name} has {in_c} bytes there, and {in_python} in Python"
                )

    def suits_this_cpu(self) -> bool:
        return bool(self._functions.suits_this_cpu())

    def call(self, function: str, *arguments: Struct | np.ndarray | int) -> None:
        """Calls a C function. Arrays must be contiguous, and of the type that it expects."""
        converted = [
            ctypes.byref(argument)
            if isinstance(argument, Struct)
            else ctypes.c_void_p(argument.ctypes.data)
            if isinstance(argument, np.ndarray)
            else ctypes.c_int64(argument)
            for argument in arguments
        ]
        if getattr(self._functions, function)(*converted):
            raise MemoryError

    def multiply(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`rows @ weights` in float32, for a matrix of weights. No row depends on the others."""
        inputs, outputs = weights.shape
        if rows.shape[-1] != inputs:
            raise ValueError(f"rows of {rows.shape[-1]} values meet weights for {inputs}")
        if outputs != (width := whole_blocks(outputs)):
            weights = padded(weights, inputs, width)
        rows, weights = (np.ascontiguousarray(array, np.float32) for array in (rows, weights))
        product = np.empty((*rows.shape[:-1], width), np.float32)
        self.call("multiply_floats", rows, rows.size // inputs, inputs, weights, width, product)
        return product[..., :outputs]


@cache
def load_library(instruction_set: str) -> Library | None:
    """The build for an instruction set, or None if it is missing or this CPU cannot run it."""
    spec = importlib.util.find_spec(library_name(instruction_set))
    library = Library(instruction_set, spec.origin) if spec and spec.origin else None
    return library if library and library.suits_this_cpu() else None


def fastest_library() -> Library | None:
    return next(filter(None, map(load_library, INSTRUCTION_SETS)), None)
