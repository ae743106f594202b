"""One function over a stream of blocks, on several cores, with few blocks in memory."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from wuglab.errors import require
from wuglab.runs.launch import end_with_parent

A = TypeVar("A")
B = TypeVar("B")
_work: Callable[[Any], Any]


def _start(work: Callable[[Any], Any]) -> None:
    global _work  # It may be large, so it reaches each worker once, and not with every block.
    _work = work
    end_with_parent()


def _call(block: Any) -> Any:
    return _work(block)


@contextmanager
def worker_pool(cores: int, work: Callable[[Any], Any]) -> Iterator[Callable[[Any], Future[Any]]]:
    """Gives the function that hands `work` a block. No worker outlives a failure."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(cores, initializer=_start, initargs=(work,)) as pool:
        try:
            yield lambda block: pool.submit(_call, block)
        except BaseException as error:
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
            require(
                not isinstance(error, BrokenProcessPool),
                "A worker was killed, perhaps for memory. Lower --num_threads.",
            )
            raise


def in_parallel(work: Callable[[A], B], blocks: Iterable[A], cores: int) -> Iterator[B]:
    """In order."""
    rest = iter(blocks)
    first = list(islice(rest, 2))
    if cores == 1 or len(first) < 2:
        yield from map(work, chain(first, rest))
        return
    with worker_pool(cores, work) as submit:
        running = deque[Future[B]]()
        for block in chain(first, rest):
            running.append(submit(block))
            if len(running) > 2 * cores:
                yield running.popleft().result()
        yield from (future.result() for future in running)
