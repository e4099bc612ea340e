"""Views of the tensors of other libraries."""

from typing import Any

import numpy as np

from ._arrays import BFLOAT16, Array, is_from

# DLPack's device types for ordinary memory: the CPU's, and that pinned by CUDA or ROCm.
_HOST_DEVICES = (1, 3, 11)
_DEVICE_NAMES = {2: "CUDA", 4: "OpenCL", 7: "Vulkan", 8: "Metal", 10: "ROCm", 13: "CUDA"}


def tensor_view(tensor: Any, name: str) -> Array:
    """For an object with `__dlpack__`."""
    if is_from(type(tensor), "torch", "Tensor"):
        return _torch_view(tensor, name)
    # Arrow's DLPack refuses booleans and nulls, which the array protocol gives.
    if hasattr(tensor, "__arrow_c_array__"):
        return np.asarray(tensor)
    device = int(tensor.__dlpack_device__()[0])
    if device not in _HOST_DEVICES:
        raise _device_error(name, _DEVICE_NAMES.get(device, f"DLPack type {device}"))
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError) as error:
        # NumPy's DLPack has no bfloat16 until ml_dtypes is imported.
        if hasattr(tensor, "__array__"):
            return np.asarray(tensor)
        raise TypeError(f"{name} cannot be read through DLPack: {error}") from None


def _device_error(name: str, device: object) -> TypeError:
    return TypeError(f"{name} is on the device {device}; move it to the CPU first")


def _torch_view(tensor: Any, name: str) -> Array:
    import torch

    if not tensor.is_cpu:
        raise _device_error(name, tensor.device)
    if tensor.layout != torch.strided or tensor.is_nested:
        raise TypeError(
            f"{name} is a sparse or nested tensor; make it a SciPy sparse array or a dense tensor"
        )
    try:
        # On the CPU, `force` only detaches a tensor and applies a pending negation.
        if tensor.dtype == torch.bfloat16:
            return np.asarray(tensor.detach().resolve_neg().view(torch.int16)).view(BFLOAT16)
        return np.asarray(tensor.numpy(force=True))
    except TypeError:
        raise TypeError(f"{name} has dtype {tensor.dtype}; convert it with .float()") from None
