"""Which part of an overlong input is shown when one of its positions is scored."""


def window_start(position: int, length: int, room: int, stride: int, causal: bool) -> int:
    """The start of a window of `room` tokens. Starts are multiples of `stride`, so that neighbours share a window.

    A causal window gives the position as much earlier text as it can; any other has it near the middle.
    """
    if causal:
        start = -((room - 1 - position) // stride) * stride
    else:
        start = (position - (room - stride + 1) // 2) // stride * stride
    return max(0, min(start, length - room))
