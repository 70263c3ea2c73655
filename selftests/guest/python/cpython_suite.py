# SPDX-License-Identifier: GPL-2.0-only
"""Runs CPython's installed queue, connection and pool tests against the context, and prints TAP.

METHOD in the environment is the start method.
"""

import faulthandler
import multiprocessing
import os
import sys
import textwrap
import unittest

import poolmem
from helpers import PATIENCE
from test import _test_multiprocessing as standard

CASES = ["Queue", "Connection", "Poll", "PollEintr", "PicklingConnections", "Pool",
         "PoolWorkerErrors", "PoolWorkerLifetime"]

# These are run too, and must fail.
NO_SOCKET = "a connection is no socket, so send_handle() cannot use it"
DIFFERENCES = {
    "Connection.test_fd_transfer": NO_SOCKET,
    "Connection.test_large_fd_transfer": NO_SOCKET,
    "Connection.test_missing_fd_transfer": NO_SOCKET,
    "Queue.test_queue_feeder_donot_stop_onexc": "put() raises what the standard one only prints",
}

METHOD = os.environ["METHOD"]
multiprocessing.set_start_method(METHOD, force=True)
multiprocessing.set_forkserver_preload([__spec__.name])
context = poolmem.get_context(METHOD)
for name in "Process", "Pipe", "Queue", "JoinableQueue", "SimpleQueue", "Pool":
    setattr(standard.ProcessesMixin, name, staticmethod(getattr(context, name)))
    setattr(multiprocessing, name, getattr(context, name))

# As globals, where a child process can find them.
for name in CASES:
    bases = getattr(standard, "_Test" + name), standard.ProcessesMixin, unittest.TestCase
    globals()[name] = type(name, bases, {"__module__": __name__})
SimpleQueue = standard.TestSimpleQueue


class Tap(unittest.TestResult):
    count = problems = 0

    def report(self, test, is_ok, note=""):
        self.count += 1
        self.problems += not is_ok
        print("ok" if is_ok else "not ok", self.count, METHOD, self.name(test) + note, flush=True)

    def name(self, test):
        return ".".join(test.id().split(".")[-2:])

    def startTest(self, test):
        faulthandler.dump_traceback_later(PATIENCE, exit=True)

    def addSuccess(self, test):
        is_stale = self.name(test) in DIFFERENCES
        self.report(test, not is_stale, " # listed as a difference" if is_stale else "")

    def addSkip(self, test, reason):
        self.report(test, True, f" # SKIP {reason}")

    def addError(self, test, error):
        if reason := DIFFERENCES.get(self.name(test)):
            return self.addSkip(test, "fails, since " + reason)
        print(textwrap.indent(self._exc_info_to_string(error, test), "# "))
        self.report(test, False)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(test, error)


if __name__ == "__main__":
    result = Tap()
    unittest.defaultTestLoader.loadTestsFromModule(sys.modules[__name__]).run(result)
    print(f"1..{result.count}")
    sys.exit(bool(result.problems))
