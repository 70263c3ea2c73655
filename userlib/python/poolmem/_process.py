# SPDX-License-Identifier: MIT
"""Processes that share their parent's default pool, and the pool arrays among their arguments."""

import pickle
from multiprocessing import context
from multiprocessing.process import BaseProcess
from typing import Any

from . import _torch
from ._native import End
from ._parcel import open_buffers, pack
from ._pickler import Pickled
from ._pool import Pool, default_handle, set_default_pool
from ._sharing import Reduced, handle_of


class _Launch:
    """Stands in for a process while it is pickled for a child that is no fork of its parent."""

    def __init__(self, process: BaseProcess) -> None:
        self._process, self._name = process, process.name

    def __reduce__(self) -> Reduced:
        pickled = Pickled(default_handle(), spawning=True).dump(self._process)
        # The pickle may be of any size, so only the references go through the pool.
        data, pickled.pieces, pickled.size = b"".join(pickled.pieces), [], 0
        self._inlet, outlet = pickled.handle.pair(1, 0)
        if pickled.buffers:
            outlet.send(*pack(pickled, None), None)
        return _arrive, (self._inlet, data, bool(pickled.buffers))


def _arrive(inlet: End, data: bytes, has_buffers: bool) -> Any:
    set_default_pool(Pool._wrap(handle_of(inlet)))
    buffers = open_buffers(inlet.recv(None)) if has_buffers else []
    inlet.close()
    return pickle.loads(data, buffers=buffers)


class _Process(BaseProcess):
    def start(self) -> None:
        default_handle()  # before a fork, so that both have the same
        super().start()

    def run(self) -> None:
        _torch.collate_into(default_handle())
        super().run()


class ForkProcess(_Process, context.ForkProcess):
    pass


class SpawnProcess(_Process, context.SpawnProcess):
    @staticmethod
    def _Popen(process: Any) -> Any:
        launch: Any = _Launch(process)
        return context.SpawnProcess._Popen(launch)


class ForkServerProcess(_Process, context.ForkServerProcess):
    @staticmethod
    def _Popen(process: Any) -> Any:
        launch: Any = _Launch(process)
        return context.ForkServerProcess._Popen(launch)


PROCESSES: dict[str, type[BaseProcess]] = {
    "fork": ForkProcess,
    "spawn": SpawnProcess,
    "forkserver": ForkServerProcess,
}
