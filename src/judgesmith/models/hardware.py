"""What this machine computes on, and in which precision."""

import ctypes
import platform
from typing import Literal

import torch

from judgesmith.errors import InputError

Precision = Literal["bfloat16", "float32"]

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def named_device(name: str | None = None) -> torch.device:
    """By default a GPU, if there is one."""
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name}: {str(error).splitlines()[0]}") from None


def precision(wanted: Precision | Literal["auto"], device: torch.device | None = None) -> Precision:
    """`auto` is bfloat16 only where there are instructions for it; emulated, it is the slower one."""
    if wanted != "auto":
        return wanted
    if device.type == "cuda" if device else torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def keep_freed_memory() -> None:
    """By default glibc gives each layer's activations back, and faulting them in again is slow."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**28)
        mallopt(_M_TOP_PAD, 2**26)


def give_back_memory() -> None:
    torch.cuda.empty_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
