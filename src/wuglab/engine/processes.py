"""Division of work over the processes that `accelerate launch` starts."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
import torch.distributed as distributed

T = TypeVar("T")


class Workers:
    """Every process of the run, or this one alone. All of them must make the same calls."""

    def __init__(self, shared: bool) -> None:
        shared = shared and distributed.is_available() and distributed.is_initialized()
        self.index = distributed.get_rank() if shared else 0
        self.count = distributed.get_world_size() if shared else 1

    def share(self, jobs: Sequence[T]) -> Sequence[T]:
        return jobs[self.index :: self.count]

    def merge(self, values: np.ndarray, device: torch.device) -> np.ndarray:
        """Combine arrays in which each process filled its own entries and left the others at zero."""
        if self.count == 1:
            return values
        total = torch.from_numpy(values).to(device)
        distributed.all_reduce(total)
        return total.cpu().numpy()
