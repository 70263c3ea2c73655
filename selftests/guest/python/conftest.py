# SPDX-License-Identifier: GPL-2.0-only
"""TAP output, and a new default pool for each test, which must end empty."""

import faulthandler
import gc
import multiprocessing
import textwrap

import poolmem
import pytest
from helpers import PATIENCE, until

results = []


def report_failure(report):
    print(textwrap.indent(report.longreprtext, "# ", lambda line: True))


def pytest_collectreport(report):
    if report.failed:
        report_failure(report)


def pytest_collection_finish():
    gc.freeze()  # or each collection would walk all of pytest and NumPy


def pytest_runtest_logreport(report):
    if report.when != "call" and report.passed:
        return
    results.append(report)
    if report.failed:
        report_failure(report)
    note = f" # SKIP {report.longrepr[2]}" if report.skipped else ""
    print("not ok" if report.failed else "ok", len(results), report.nodeid + note, flush=True)


def pytest_report_teststatus(report):
    return report.outcome, "", ""  # no dots among the TAP


def pytest_sessionfinish():
    print(f"1..{len(results)}")


@pytest.fixture(autouse=True)
def pool():
    faulthandler.dump_traceback_later(3 * PATIENCE, exit=True)
    pool = poolmem.Pool(budget="32M")
    poolmem.set_default_pool(pool)
    yield pool
    for child in multiprocessing.active_children():
        child.kill()
        child.join()
    gc.collect()
    until(lambda: pool.stats().used_bytes == 0)
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def ctx():
    return poolmem.get_context("fork")


@pytest.fixture
def trip(ctx):
    """Sends an object through a queue."""
    queue = ctx.Queue()
    return lambda obj: (queue.put(obj), queue.get())[1]
