"""This process's place in the run, and its share of the machine."""

import ctypes
import gc
import os
import platform
import sys
from typing import TYPE_CHECKING

import joblib

from wuglab.scripts import collect_seldom

if TYPE_CHECKING:
    import torch

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # From glibc's malloc.h.


def is_main_process() -> bool:
    return int(os.environ.get("RANK", 0)) == 0


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def connect_cpu_processes() -> None:
    """Without an accelerator, Accelerate would run several processes as unconnected copies unless told otherwise."""
    if process_count() > 1:
        import torch

        if not torch.accelerator.is_available():
            os.environ["ACCELERATE_USE_CPU"] = "true"
        if os.environ.get("MASTER_ADDR") in ("127.0.0.1", "localhost") and sys.platform == "linux":
            os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")


def join_processes(use_cpu: bool) -> "torch.device":
    """For commands without a Trainer. Gives this process's device."""
    from accelerate import PartialState

    return PartialState(cpu=use_cpu or os.environ.get("ACCELERATE_USE_CPU") == "true").device


def use_threads(requested: int | None) -> int:
    """`accelerate launch` sets OMP_NUM_THREADS to 1, so only a higher value is taken as the user's wish."""
    from_environment = os.environ.get("OMP_NUM_THREADS", "")
    wished = int(from_environment) if from_environment.isdecimal() and int(from_environment) > 1 else None
    own_cores = joblib.cpu_count(only_physical_cores=True) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    threads = requested or wished or max(1, own_cores)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
    else:
        os.environ.update(OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads))
    if requested:
        os.environ["RAYON_NUM_THREADS"] = str(threads)  # The tokenizers' pool.
    return threads


def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so every step would pay page faults for its gradients and logits."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)
        # oneDNN keeps a kernel for each shape. A thousand of them, strewn over the heap, would pin gigabytes.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "48")
    collect_seldom()
    gc.freeze()  # The imported libraries' objects would otherwise be traversed in every full collection.
