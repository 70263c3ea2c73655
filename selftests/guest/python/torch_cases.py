# SPDX-License-Identifier: GPL-2.0-only
"""Tensors and DataLoader. The name keeps pytest from collecting this unless it is asked to."""

import os
import signal

import poolmem
import pytest
import torch
from helpers import MIB, until
from torch.utils.data import DataLoader


class Samples:
    def __len__(self):
        return 12

    def __getitem__(self, index):
        image = torch.full((256, 256), float(index))
        return {"image": image, "mask": image.numpy() > 5, "label": index, "pid": os.getpid()}


def test_ordinary_tensors_are_copied(trip):
    for side in 4, 400:
        base = torch.rand(side, side)
        tensors = [base, base.T, base[::2, 1:], base[0, 0], base[:0], base[0].expand(3, side),
                   base.bfloat16(), base > 0.5, torch.complex(base, base).conj(),
                   base.detach().requires_grad_(), torch.nn.Parameter(base)]
        if torch.__version__ >= "2.1":  # earlier ones cannot send these at all
            tensors.append(base.to_sparse())
        expected = [tensor.detach().clone() for tensor in tensors]
        copies = trip(tensors)
        assert not base.is_shared()
        base.zero_()
        for copy, tensor, wanted in zip(copies, tensors, expected, strict=True):
            assert (type(copy), copy.requires_grad) == (type(tensor), tensor.requires_grad)
            assert copy.dtype == wanted.dtype and torch.equal(copy.to_dense(), wanted.to_dense())


def test_pool_tensors_are_shared(trip):
    base = torch.from_numpy(poolmem.empty((6, 8), "f4"))
    for view in base, base.T, base[1::2, 3:]:
        got = trip(view)
        assert (got.data_ptr(), got.stride()) == (view.data_ptr(), view.stride())


def test_torchs_shared_memory_stays_shared(trip):
    tensor = torch.zeros(3).share_memory_()
    trip(tensor).fill_(1)
    assert tensor.all()


def test_frombuffer_outlives_close(pool):
    with pool.alloc(4096) as buffer:
        tensor = torch.frombuffer(buffer, dtype=torch.uint8)
    del buffer
    assert tensor.fill_(1).sum() == pool.stats().used_bytes == 4096


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_data_loader(pool, method):
    loader = DataLoader(Samples(), 4, num_workers=1, timeout=600,
                        multiprocessing_context=poolmem.get_context(method))
    batches = list(loader)
    for got, wanted in zip(batches, DataLoader(Samples(), 4), strict=True):
        assert all(torch.equal(got[key], wanted[key]) for key in ("image", "mask", "label"))
        assert got["image"].numpy() in pool and got["mask"].numpy() in pool


def test_a_killed_worker_is_reported_and_leaks_nothing(pool, ctx):
    batches = iter(DataLoader(Samples(), 2, num_workers=2, multiprocessing_context=ctx))
    pid = int(next(batches)["pid"][0])
    until(lambda: pool.stats().used_bytes > MIB)
    with pytest.raises(RuntimeError, match="DataLoader worker"):
        os.kill(pid, signal.SIGKILL)
        list(batches)
        until(lambda: False)  # for torch's SIGCHLD handler, if the worker had sent everything
