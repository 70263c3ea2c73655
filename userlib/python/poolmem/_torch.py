# SPDX-License-Identifier: MIT
"""PyTorch's tensors. Nothing here runs unless the program has imported torch itself."""

import importlib
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ._buffer import view_of
from ._native import Handle
from ._reducers import GIFT, LARGE, find_shared, out_of_band, whole_pages
from ._sharing import Reduced


def _is_plain(tensor: Any) -> bool:
    """Whether a dtype, a shape and strides say all that there is to say about its memory."""
    torch = sys.modules["torch"]
    return bool(
        type(tensor) is torch.Tensor
        and tensor.device.type == "cpu"
        and tensor.layout == torch.strided
        and not (tensor.is_quantized or tensor.is_nested or tensor.is_conj() or tensor.is_neg())
        and not (tensor.requires_grad or vars(tensor) or any(getattr(tensor, "names", ())))
        and tensor.numel()
    )


def _rebuild(memory: Any, dtype: Any, shape: Any, strides: Any) -> Any:
    torch = importlib.import_module("torch")
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)


def _reduce(handle: Handle, spawning: bool, standard: Callable[[Any], Any], tensor: Any) -> Any:
    if not (_is_plain(tensor) and find_shared(handle, tensor.data_ptr())):
        if spawning or _needs_torchs_reducer(tensor):
            return standard(tensor)
        if not tensor.requires_grad:
            tensor = tensor.resolve_conj().resolve_neg()  # older picklers would lose these flags
        if not _is_plain(tensor):
            return tensor.__reduce_ex__(5)
        if _span(tensor) > tensor.numel():
            tensor = tensor.contiguous()
    memory = tensor.as_strided((_span(tensor),), (1,)).view(sys.modules["torch"].uint8).numpy()
    return _rebuild, (out_of_band(memory), tensor.dtype, tuple(tensor.shape), tensor.stride())


def _span(tensor: Any) -> int:
    """The number of elements from its first to its last."""
    steps: Iterable[tuple[int, int]] = zip(tensor.shape, tensor.stride(), strict=True)
    return 1 + sum((length - 1) * stride for length, stride in steps)


def _needs_torchs_reducer(tensor: Any) -> bool:
    """What is on a GPU or in torch's shared memory stays shared. Sparse parts come back here."""
    is_dense = tensor.device.type == "cpu" and tensor.layout == sys.modules["torch"].strided
    return not is_dense or bool(tensor.is_shared())


def _storage_of(tensor: Any) -> Any:
    is_recent = hasattr(tensor, "untyped_storage")
    return tensor.untyped_storage() if is_recent else tensor.storage().untyped()


def _reduce_storage(standard: Callable[[Any], Reduced], storage: Any) -> Reduced:
    torch = sys.modules["torch"]
    if storage.device.type != "cpu" or storage.is_shared() or not storage.size():
        return standard(storage)
    return _storage_of, (torch.empty(0, dtype=torch.uint8).set_(storage),)


def add_reducers(table: dict[type, Any], handle: Handle, spawning: bool) -> None:
    """Replace torch's own, which would move the sender's tensor into shared memory."""
    torch = sys.modules["torch"]
    if getattr(getattr(torch, "nn", None), "Parameter", None) not in table:
        return  # another thread is still importing it
    for kind in torch.Tensor, torch.nn.Parameter:
        table[kind] = partial(_reduce, handle, spawning, table[kind])
    if not spawning:
        table[torch.UntypedStorage] = partial(_reduce_storage, table[torch.UntypedStorage])


def _collate(handle: Handle, standard: Callable[..., Any], batch: Any, **options: Any) -> Any:
    torch, first = sys.modules["torch"], batch[0]
    if not all(_is_plain(sample) and sample.dtype == first.dtype for sample in batch):
        return standard(batch, **options)
    count = len(batch) * first.numel()
    size = count * first.element_size()
    if size < LARGE:
        return torch.stack(batch)
    try:
        block = handle.alloc(whole_pages(size), 0, 0, 0)
    except MemoryError:
        return torch.stack(batch)  # sending it will wait for room
    block.role = GIFT
    out = torch.frombuffer(view_of(block), dtype=first.dtype, count=count)
    return torch.stack(batch, out=out.view(len(batch), *first.shape))


def collate_into(handle: Handle) -> None:
    """Make DataLoader's default collation in this worker stack its batches in the pool."""
    if module := sys.modules.get("torch.utils.data._utils.collate"):
        table, tensor = module.default_collate_fn_map, sys.modules["torch"].Tensor
        if table[tensor] is module.collate_tensor_fn:
            table[tensor] = partial(_collate, handle, table[tensor])
