"""From Python, through ctypes. On the CPU the buffers are the NumPy arrays themselves; elsewhere they are copies."""

import ctypes
import sys
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np

F32 = 9


class Span(ctypes.Structure):
    _fields_ = (("buffer", c_void_p), ("offset", c_size_t), ("count", c_size_t), ("cast", c_uint32))


class Extent(ctypes.Structure):
    _fields_ = (("x", c_int64), ("y", c_int64), ("z", c_int64))


class Arg(ctypes.Structure):
    _fields_ = (("kind", c_uint32), ("type", c_uint32), ("pointer", c_void_p), ("words", c_uint64 * 2))


weft = ctypes.CDLL("libweft.so.0")
SIGNATURES: dict[str, tuple] = {
    "error": (c_char_p,),
    "device_open": (c_void_p, c_char_p),
    "device_close": (None, c_void_p),
    "stream_create": (c_void_p, c_void_p),
    "stream_wait": (c_int, c_void_p),
    "module_load": (c_void_p, c_void_p, c_char_p, c_char_p),
    "module_kernel": (c_void_p, c_void_p, c_char_p),
    "buffer_create": (c_void_p, c_void_p, c_uint32, c_size_t),
    "buffer_wrap": (c_void_p, c_void_p, c_uint32, c_size_t, c_void_p),
    "whole": (Span, c_void_p),
    "write": (c_int, c_void_p, Span, c_void_p, c_size_t),
    "read": (c_int, c_void_p, Span, c_void_p, c_size_t),
    "arg_real": (Arg, c_double),
    "arg_buffer": (Arg, c_void_p),
    "launch_args": (c_int, c_void_p, c_void_p, Extent, c_size_t, ctypes.POINTER(Arg)),
}
for name, (result, *parameters) in SIGNATURES.items():
    function = getattr(weft, "weft_" + name)
    function.restype, function.argtypes = result, parameters


def saxpy(spec: bytes, a: float, x: np.ndarray, y: np.ndarray) -> None:
    """y += a * x, for contiguous float32 arrays of one size."""
    device = weft.weft_device_open(spec)
    stream = weft.weft_stream_create(device)
    kernel = weft.weft_module_kernel(weft.weft_module_load(device, b"saxpy.weft", None), b"saxpy")
    in_place = spec == b"cpu"
    if in_place:
        buffers = [weft.weft_buffer_wrap(device, F32, array.size, array.ctypes.data) for array in (x, y)]
    else:
        buffers = [weft.weft_buffer_create(device, F32, array.size) for array in (x, y)]
        for buffer, array in zip(buffers, (x, y)):
            weft.weft_write(stream, weft.weft_whole(buffer), array.ctypes.data, array.nbytes)
    args = (Arg * 3)(weft.weft_arg_real(a), *map(weft.weft_arg_buffer, buffers))
    weft.weft_launch_args(stream, kernel, Extent(x.size, 1, 1), len(args), args)
    if in_place:
        status = weft.weft_stream_wait(stream)
    else:
        status = weft.weft_read(stream, weft.weft_whole(buffers[1]), y.ctypes.data, y.nbytes)
    weft.weft_device_close(device)
    if status:
        sys.exit(weft.weft_error().decode())


values, sums = np.arange(1000, dtype=np.float32), np.ones(1000, dtype=np.float32)
saxpy(b"cpu", 2, values, sums)
saxpy(b"", 3, values, sums)
print(sums[-1])
