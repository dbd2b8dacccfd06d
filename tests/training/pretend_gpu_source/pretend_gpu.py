"""A `cuda` device for a CPU build of torch: real numbers, CUDA's autocast, and CUDA's refusals.

Import it before torch, in a process of its own. `build` makes the library that it loads.
"""

import ctypes
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

ctypes.CDLL(str(Path(__file__).with_suffix(".lib")))

import torch  # noqa: E402
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only  # noqa: E402

aten, CPU, GPU = torch.ops.aten, torch.device("cpu"), torch.device("cuda", 0)
traffic = Counter()
_TAKE_CPU_INDICES = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class OnGpu(torch.Tensor):
    def __new__(cls, real):
        layout = real.shape, real.stride(), real.storage_offset()
        with torch.inference_mode(real.is_inference()):
            self = cls._make_wrapper_subclass(cls, *layout, dtype=real.dtype, device=GPU)
        self.real_tensor = real
        return self

    def __reduce_ex__(self, protocol):
        return self.real_tensor.__reduce_ex__(protocol)

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunctionSubclass():
            if func is torch.Tensor.tolist:
                return args[0].cpu().tolist()
            if func not in (torch.lstm, torch.gru):
                return func(*args, **kwargs or {})
            if not all(t.is_cuda for t in tree_leaves(args[:3]) if torch.is_tensor(t)):
                raise RuntimeError(f"{func.__name__}: tensors on both cuda and cpu")
            if torch.is_grad_enabled() and not args[6] and args[2][0].requires_grad:
                raise RuntimeError("cudnn RNN backward can only be called in training mode")
            before = traffic.copy()
            outputs = func(*tree_map_only(cls, torch.Tensor.cpu, args))
            outputs = tuple(each.to(GPU) for each in outputs)
            dict.update(traffic, before)
            return outputs

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        kwargs, op = dict(kwargs or {}), func.overloadpacket
        if (decomposed := func.decompose(*args, **kwargs)) is not NotImplemented:
            return decomposed  # Inference mode hands over `to`, `linear` and the like whole.
        checked = (args[0], args[2:]) if op in _TAKE_CPU_INDICES else (args, kwargs)
        strays = [t for t in tree_leaves(checked) if torch.is_tensor(t) and t.is_cpu and t.ndim]
        if strays and op is not aten.copy_:
            raise RuntimeError(f"{func}: expected all tensors on one device, found cuda and cpu")
        leaves = kwargs.get("device") == CPU
        if leaves or strays:
            traffic["down" if leaves or args[0].is_cpu else "up"] += args[0].nbytes
        traffic["waits"] += bool(leaves or strays or op is aten._local_scalar_dense)
        traffic["kernels"] += not func.is_view
        given = {id(t.real_tensor): t for t in tree_leaves((args, kwargs)) if isinstance(t, cls)}
        args, kwargs = tree_map(_on_cpu, (args, kwargs))
        result = func(*args, **kwargs)
        if leaves or (strays and strays[0] is result):
            return result
        return tree_map_only(
            torch.Tensor, lambda t: given[id(t)] if id(t) in given else cls(t), result
        )


def _on_cpu(value):
    return CPU if isinstance(value, torch.device) else getattr(value, "real_tensor", value)


def install(major=9):
    """`major` is the compute capability: 7 for a T4 or V100, 8 for an L4 or A100, 9 for an H100."""
    global _library
    torch.cuda._lazy_init, torch.cuda.is_available = lambda: None, lambda: True
    torch.cuda.current_device, torch.cuda.is_current_stream_capturing = lambda: 0, lambda: False
    torch.cuda.get_device_properties = lambda device=None: SimpleNamespace(major=major)
    torch.backends.cudnn.is_acceptable = lambda tensor: False
    torch.autograd.set_multithreading_enabled(False)
    torch._C._set_only_lift_cpu_tensors(True)
    torch._has_compatible_shallow_copy_type = lambda input, from_: input.device == from_.device
    _library = torch.library.Library("aten", "IMPL")
    for op in (aten.empty.memory_format, aten.empty_strided.default):
        _library.impl(op, lambda *a, op=op, **k: OnGpu(op(*a, **k | {"device": CPU})), "CUDA")
