"""The kernels' structs and functions, for ctypes."""

import ctypes
import importlib.util
from ctypes import c_float, c_int64, c_void_p
from functools import cache
from typing import Any

import numpy as np

from raysrl.kernels.builds import library_name


class Struct(ctypes.Structure):
    """Keeps alive the arrays and structs that it points at."""

    def __init__(self, **fields: Any) -> None:
        self.held = {name: _contiguous(value) for name, value in fields.items()}
        super().__init__(**{name: _address(value) for name, value in self.held.items()})


def _contiguous(value: Any) -> Any:
    if isinstance(value, list):
        array = (type(value[0]) * len(value))(*value)
        array.held = value
        return array
    return np.ascontiguousarray(value) if isinstance(value, np.ndarray) else value


def _address(value: Any) -> Any:
    if isinstance(value, ctypes.Array):
        return ctypes.addressof(value)
    return value.ctypes.data if isinstance(value, np.ndarray) else value


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Linear(Struct):
    _fields_ = _fields(
        (c_int64, "inputs outputs input_zero"),
        (c_void_p, "weights offsets scales biases input_scales"),
    )


class Perceptron(Struct):
    _fields_ = _fields((Linear, "hidden output"))


class Norm(Struct):
    _fields_ = _fields((c_void_p, "weights biases"), (c_float, "epsilon"))


class EncoderLayer(Struct):
    _fields_ = _fields((Linear, "query key value mix widen narrow"), (Norm, "mixed narrowed"))


class WordStage(Struct):
    _fields_ = _fields(
        (c_int64, "width heads layer_count widest kind_count"),
        (c_void_p, "pieces piece_scales places layers"),
        (Norm, "embedded picked"),
        (Linear, "features kinds"),
    )


class Cell(Struct):
    _fields_ = _fields((Linear, "input recurrent"))


class RoleStage(Struct):
    _fields_ = _fields(
        (c_int64, "layer_count tag_count"),
        (c_void_p, "positions numbered_tags cells"),
        (Linear, "from_vector from_sense from_inputs from_cells tags"),
    )


class Queries(Struct):
    _fields_ = _fields(
        (c_int64, "count longest"),
        (c_void_p, "features vectors lexical keys lengths rows positions"),
    )


@cache
def load_library(instruction_set: str) -> ctypes.CDLL | None:
    """None unless it was built, and this CPU can run it."""
    spec = importlib.util.find_spec(library_name(instruction_set))
    library = ctypes.CDLL(spec.origin) if spec else None
    return library if library and library.suits_this_cpu() else None


def call(function: Any, *arguments: Struct | np.ndarray | int) -> None:
    """Arrays must be contiguous, and of the type that the function expects."""
    converted = [
        ctypes.byref(each)
        if isinstance(each, Struct)
        else c_void_p(each.ctypes.data)
        if isinstance(each, np.ndarray)
        else c_int64(each)
        for each in arguments
    ]
    if function(*converted):
        raise MemoryError
