"""Multiplies PyTorch's tensors with polyfat's GEMM, on PyTorch's stream, with no copy.

Usage: python int8_matmul.py [path/to/libpolyfat-gemm.so]
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p

import torch


class GemmDesc(ctypes.Structure):
    """The start of pfat_gemm_desc. struct_size tells the library to default the rest."""

    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_int64) for name in ("m", "n", "k")),
        *((name, c_uint64) for name in ("a", "b", "d")),
        *((name, c_int64) for name in ("lda", "ldb", "ldd")),
        ("b_layout", c_int),
        ("d_type", c_int),
    )


class Int8Matmul:
    """a @ b.T as int32, for int8 matrices on one GPU. The memory and the streams stay PyTorch's."""

    def __init__(self, library: str, device: torch.device) -> None:
        self.library = ctypes.CDLL(library)
        self.library.pfat_last_error.restype = c_char_p
        self.torch_device = device
        self.device = c_void_p()
        self.gemm = c_void_p()
        self.streams: dict[int, c_void_p] = {}
        name = f"{'hip' if torch.version.hip else 'cuda'}:{device.index}"
        self.check(self.library.pfat_device_open(None, name.encode(), None, byref(self.device)))
        self.check(self.library.pfat_gemm_create(self.device, None, byref(self.gemm)))

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.pfat_last_error().decode())

    def current_stream(self) -> c_void_p:
        native = torch.cuda.current_stream(self.torch_device).cuda_stream
        if native not in self.streams:
            stream = c_void_p()
            self.check(self.library.pfat_stream_wrap(self.device, c_void_p(native), byref(stream)))
            self.streams[native] = stream
        return self.streams[native]

    def __call__(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        for x in (a, b):
            if x.dtype != torch.int8 or x.device != self.torch_device or x.dim() != 2:
                raise ValueError(f"the operands must be int8 matrices on {self.torch_device}")
            if x.stride(1) != 1 or x.stride(0) < x.shape[1] or x.shape[1] != a.shape[1]:
                raise ValueError("the operands' rows must be contiguous, apart, and of one length")
        (m, k), n = a.shape, b.shape[0]
        d = torch.empty((m, n), dtype=torch.int32, device=a.device)
        desc = GemmDesc(ctypes.sizeof(GemmDesc), m, n, k, a.data_ptr(), b.data_ptr(), d.data_ptr())
        desc.lda, desc.ldb = a.stride(0), b.stride(0)
        self.check(self.library.pfat_gemm_i8(self.gemm, self.current_stream(), byref(desc)))
        return d

    def close(self) -> None:
        for stream in self.streams.values():
            self.library.pfat_stream_release(stream)
        self.library.pfat_gemm_release(self.gemm)
        self.library.pfat_device_release(self.device)


def is_exact(matmul: Int8Matmul) -> bool:
    """Nothing here synchronises until the end: the stream alone orders PyTorch's work and polyfat's."""
    a = torch.randint(-128, 128, (2048, 4096), dtype=torch.int8, device=matmul.torch_device)[:, :3072]
    b = torch.randint(-128, 128, (1024, 3072), dtype=torch.int8, device=matmul.torch_device)
    return bool(torch.equal(matmul(a, b).double(), a.double() @ b.double().T))


def main() -> int:
    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU.")
    device = torch.device("cuda", 0)
    matmul = Int8Matmul(sys.argv[1] if len(sys.argv) > 1 else "libpolyfat-gemm.so.0", device)
    streams = {"the default stream": torch.cuda.default_stream(), "another stream": torch.cuda.Stream()}
    all_exact = True
    for name, stream in streams.items():
        with torch.cuda.stream(stream):
            exact = is_exact(matmul)
        print(f"{torch.cuda.get_device_name(device)}, {name}: {'exact' if exact else 'WRONG'}")
        all_exact &= exact
    matmul.close()
    return 0 if all_exact else 1


if __name__ == "__main__":
    sys.exit(main())
