# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of libpoolmem to set up pools for a tool to look at."""
import ctypes
import os
from ctypes import c_char_p, c_int, c_int32, c_size_t, c_uint32, c_uint64, c_void_p

NO_TRIM, NO_CACHE = 1 << 1, 1 << 16
DROP_OLDEST, BROADCAST = 1 << 0, 1 << 2


class Options(ctypes.Structure):
    _fields_ = [("budget", c_uint64), ("range", c_uint64), ("flags", c_uint32),
                ("arenas", c_uint32), ("mode", c_uint32), ("wait_ms", c_int32),
                ("limit", c_uint64), ("guarantee", c_uint64), ("label", c_char_p),
                ("spare", c_uint64 * 8)]


lib = ctypes.CDLL(os.environ["BUILD"] + "/libpoolmem.so", use_errno=True)
for function in lib.poolmem_open, lib.poolmem_alloc, lib.poolmem_base:
    function.restype = c_void_p


def call(name, *arguments):
    result = getattr(lib, "poolmem_" + name)(*arguments)
    if result in (None, -1):
        raise OSError(ctypes.get_errno(), "poolmem_" + name)
    return result


class Client:
    """Buffers are offsets. Caches are off unless flags are given."""

    def __init__(self, path=None, flags=NO_CACHE, **options):
        self.handle = c_void_p(call("open", path and os.fsencode(path), os.O_RDWR | os.O_CREAT,
                                    ctypes.byref(Options(flags=flags, **options))))
        self.base = call("base", self.handle)
        self.ends = []
        with open(f"/proc/self/fdinfo/{call('fd', self.handle)}") as fdinfo:
            info = dict(line.split(":", 1) for line in fdinfo)
        self.pool, self.id = int(info["poolmem-pool"]), int(info["poolmem-client"])

    def close(self):
        while self.ends:
            os.close(self.ends.pop())
        lib.poolmem_close(self.handle)
        self.handle = None

    def address(self, buffer):
        return c_void_p(self.base + buffer)

    def alloc(self, size):
        return call("alloc", self.handle, c_size_t(size)) - self.base

    def alloc_touched(self, size):
        buffer = self.alloc(size)
        ctypes.memset(self.address(buffer), 1, size)
        return buffer

    def free(self, *buffers):
        for buffer in buffers:
            call("free", self.handle, self.address(buffer))

    def splice(self, pipe, buffer):
        """The kernel uses the buffer's first page until the pipe is read or closed."""
        vector = (c_size_t * 2)(self.base + buffer, 1)
        assert ctypes.CDLL(None).vmsplice(pipe, vector, c_size_t(1), 0) == 1

    def retain(self, buffer):
        call("retain", self.handle, self.address(buffer))

    def link(self, parent, *children):
        for child in children:
            call("link", self.handle, self.address(parent), self.address(child))

    def reserve(self, size):
        call("reserve", self.handle, c_uint64(size), 0)

    def channel(self, name, access=os.O_WRONLY, depth=0, flags=0):
        self.ends.append(call("channel_open", self.handle, name, access,
                              (c_uint32 * 16)(depth, flags)))
        return self.ends[-1]

    def send(self, end, buffer):
        call("send", self.handle, c_int(end), (c_uint64 * 3)(self.base + buffer), c_size_t(1), 0)

    def receive(self, end):
        message = (c_uint64 * 3)()
        call("recv", self.handle, c_int(end), message, c_size_t(1), 0)
        return message[0] - self.base
