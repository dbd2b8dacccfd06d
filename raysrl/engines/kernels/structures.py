"""The kernels' structs, for ctypes. Each has the name and the fields of its twin in C."""

import ctypes
from ctypes import c_float, c_int64, c_void_p

import numpy as np


class Struct(ctypes.Structure):
    """Keeps alive the arrays and structs that it points at. A list becomes a pointer to structs."""

    def __init__(self, **fields: object) -> None:
        self.held = dict(fields)
        for name, value in fields.items():
            if isinstance(value, list):
                array = (type(value[0]) * len(value))(*value)
                self.held[name], fields[name] = (value, array), ctypes.addressof(array)
            elif isinstance(value, np.ndarray):
                self.held[name] = contiguous = np.ascontiguousarray(value)
                fields[name] = contiguous.ctypes.data
        super().__init__(**fields)


def _fields(*groups: tuple[type, str]) -> list[tuple[str, type]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Linear(Struct):
    _fields_ = _fields(
        (c_int64, "inputs outputs input_zero"),
        (c_void_p, "weights offsets scales biases input_scales"),
    )


class Norm(Struct):
    _fields_ = _fields((c_void_p, "weights biases"), (c_float, "epsilon"))


class EncoderLayer(Struct):
    _fields_ = _fields(
        (Linear * 3, "projections"), (Linear, "mix widen narrow"), (Norm, "mixed narrowed")
    )


class WordStage(Struct):
    _fields_ = _fields(
        (c_int64, "width heads layer_count widest"),
        (c_void_p, "pieces piece_scales positions layers"),
        (Norm, "embedded picked"),
        (Linear, "features kinds"),
    )


class Cell(Struct):
    _fields_ = _fields((Linear, "input recurrent"))


class Definitions(Struct):
    _fields_ = _fields(
        (c_int64, "width role_count"),
        (c_void_p, "vectors of_sense of_roles learned_row learned"),
        (c_float, "step learned_gain"),
    )


class RoleStage(Struct):
    _fields_ = _fields(
        (c_int64, "layer_count tag_count width outputs"),
        (c_void_p, "positions numbered_tags score_weights score_biases cells"),
        (Definitions, "definitions"),
        (Linear, "summary key_hidden key_output from_vector from_sense from_roles"),
        (Linear, "from_inputs from_cells"),
    )


class Queries(Struct):
    _fields_ = _fields(
        (c_int64, "count longest"),
        (c_void_p, "vectors features order lengths predicates senses rows positions"),
    )


class SpanSearch(Struct):
    _fields_ = _fields(
        (c_int64, "rows words roles room count"),
        (c_void_p, "scores closed floors places chances"),
        (c_float, "lowest_score"),
    )
