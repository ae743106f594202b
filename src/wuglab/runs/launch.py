"""A command as a subprocess, and the devices that such processes can have."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from wuglab.errors import require

PRCTL = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
PR_SET_PDEATHSIG = 1  # From Linux's prctl.h.
FREE_GPU_SHARE = 0.05  # Of its memory. A desktop or the driver takes a little.


def end_with_parent() -> None:
    """A child that outlived a killed parent would write into the folder in which the next run resumes."""
    if PRCTL:
        PRCTL(PR_SET_PDEATHSIG, signal.SIGKILL)


def launch(
    command: str, flags: Sequence[str], log: Path | None = None, gpu: str | None = None
) -> subprocess.Popen[bytes]:
    """Start `wuglab COMMAND FLAGS`, appending its output to `log`. Without one, only its messages show."""
    environment = os.environ | {"PYTHONUNBUFFERED": "1"} | ({} if gpu is None else {"CUDA_VISIBLE_DEVICES": gpu})
    with (log or Path(os.devnull)).open("ab") as output:
        return subprocess.Popen(
            [sys.executable, "-m", "wuglab", command, *flags],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output if log else None,
            preexec_fn=end_with_parent if PRCTL else None,
        )


def free_gpus() -> list[str]:
    """UUIDs, since CUDA and nvidia-smi may number the cards differently. Empty on a machine without any."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.used,memory.total", "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    cards = [line.split(", ") for line in answer.stdout.splitlines()] if answer.returncode == 0 else []
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        # A scheduler has set these aside for us, under names that only CUDA may know.
        return [name for name in visible.replace(" ", "").split(",") if name not in ("", "-1")] if cards else []
    free = [uuid for _, uuid, used, total in cards if not used.isdecimal() or int(used) < FREE_GPU_SHARE * int(total)]
    require(free or not cards, "Every GPU is in use. Wait, name some with --gpus, or add --use_cpu.")
    return free
