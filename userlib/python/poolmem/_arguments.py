# SPDX-License-Identifier: MIT
"""Checking and converting what callers pass."""

import operator
import re
import sys
import time
from typing import SupportsIndex

Size = SupportsIndex | str


def within(name: str, value: SupportsIndex, least: int, most: int) -> int:
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def to_bytes(name: str, size: Size) -> int:
    """Takes 4096, "64k", "1.5 GiB" or "2MB". All units are powers of 1024."""
    if isinstance(size, str):
        match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])i?)?b?", size.strip().lower())
        if not match:
            raise ValueError(f"{name} must be a size such as 4096 or '64 MiB', not {size!r}")
        size = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
    return within(name, size, 0, sys.maxsize)


def deadline_after(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout


def time_left(deadline: float | None) -> float | None:
    return None if deadline is None else deadline - time.monotonic()
