"""A pytest plugin that runs inside the package's Python, and notes each event before the interpreter can die.

Its source is copied there, so it imports nothing of gpufleet's.
"""

from __future__ import annotations

import faulthandler
import json
import os
from typing import Any

_TEXT_KEPT = 6000
# After these every later call to the GPU fails too, so the other tests get a new process.
_STICKY_ERRORS = ("illegal memory access", "device-side assert", "unspecified launch failure", "misaligned address")


class Recorder:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._events = os.open(orders["events"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._trace = os.open(orders["trace"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session

    def pytest_collectstart(self, collector: Any) -> None:
        if collector.nodeid.endswith(".py"):
            self._begin(collector.nodeid)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._note_outcome(report)
        if report.nodeid.endswith(".py"):
            self._end()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        done, only = set(self._orders["done"]), self._orders["only"]
        items[:] = [item for item in items if item.nodeid not in done and only in (None, item.nodeid)]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._begin(nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._note_outcome(report)

    def pytest_runtest_logfinish(self) -> None:
        self._end()

    def pytest_sessionfinish(self) -> None:
        self._note(event="finish")

    def _begin(self, name: str) -> None:
        self._note(event="begin", test=name)
        faulthandler.enable(self._trace)
        if self._orders["timeout"]:
            faulthandler.dump_traceback_later(self._orders["timeout"], file=self._trace, exit=True)

    def _end(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._note(event="end")

    def _note_outcome(self, report: Any) -> None:
        text = report.longreprtext[-_TEXT_KEPT:] if report.failed else ""
        self._note(event="outcome", test=report.nodeid, outcome=report.outcome, text=text)
        if any(error in text for error in _STICKY_ERRORS):
            self._session.shouldstop = "the GPU's context is lost"
            self._note(event="restart")

    def _note(self, **event: Any) -> None:
        os.write(self._events, f"{json.dumps(event)}\n".encode())


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--gpufleet-orders")


def pytest_configure(config: Any) -> None:
    with open(config.getoption("gpufleet_orders"), encoding="utf-8") as stream:
        config.pluginmanager.register(Recorder(json.load(stream)))
