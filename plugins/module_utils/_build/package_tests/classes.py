"""The classes into which a porter sorts failed tests, each with its next step."""

from __future__ import annotations

import re
from typing import NamedTuple, TypedDict


class Failure(TypedDict, total=False):
    test: str
    message: str
    step_through: str
    alone: bool
    trace: str
    output: str
    dmesg: list[str] | None


class FailureGroup(TypedDict):
    id: str
    count: int
    next_step: str
    failures: list[Failure]


class Results(TypedDict, total=False):
    passed: int
    failed: int
    skipped: int
    classes: list[FailureGroup]
    folder: str
    report: str


class FailureClass(NamedTuple):
    id: str
    next_step: str
    sign: str = r"(?!)"


CRASH = FailureClass("silent-exit", "Read its fault trace and the kernel's messages, then step through it.")
TIMEOUT = FailureClass("timeout", "Its trace shows where it hung. Raise the timeout if it is only slow.")
OTHER = FailureClass("other", "Read the message, or pass the log to gpufleet diagnose.")
# The first that fits wins, so the narrower come first.
CLASSES = (
    FailureClass(
        "triton",
        "Install the vendor's Triton, and remove every other. On a PPU its version has ptg, ppu or sail in it.",
        r"(named|from|module) '?triton\b|\btriton\.[\w.]*(error|resources)|triton error|working triton|tritonmissing"
        r"|triton (is )?not (installed|available|found)|\.ptx\b|ptxas (fatal|error)|active drivers",
    ),
    FailureClass(
        "cmake-too-old",
        "Install a newer CMake: declare it in gpufleet_tools.",
        r"cmake [\d.]+ or (higher|newer|later) is required|cmake.{0,20}(>=|at least) ?[\d.]+ is required",
    ),
    FailureClass(
        "vendor-library",
        "The GPU library lacks this operation. Report the case to the vendor.",
        r"status_(not_supported|arch_mismatch|not_implemented|matrix_type_not_supported)|miopenStatus(NotImpl|Unsupp)"
        r"|\b(cu|ac|hip|roc)(blas|sparse|dnn|solver|fft).*(not.support|unsupported|not implemented)"
        r"|(not support|unsupported|not implemented).*\b(cu|ac|hip|roc)(blas|sparse|dnn|solver|fft)",
    ),
    FailureClass(
        "missing-so",
        "A compiled module or library is not where Python looked. Check that the wheel holds it (gpufleet inspect), "
        "and that no test puts the source tree on sys.path.",
        r"\.so[\d.]*\b.*(cannot open shared object|no such file|not found|not exist)|(cannot|could not) find.*\.so\b"
        r"|no module named '([\w.]+\.)?(_\w+|\w+_(cuda|ext|cpp|c))'|cannot import name '(_C\w*|\w+_(cuda|ext|cpp))'",
    ),
    FailureClass(
        "import-error",
        "Install the missing package. If it is there, this version's tests import a name that it does not have.",
        r"\b(ImportError|ModuleNotFoundError)\b|cannot import name",
    ),
    FailureClass(
        "precision",
        "Give the difference and the tolerance to the package's developers, who can tell rounding from a wrong result.",
        r"not close|to tolerance|almost equal|max\w*[ _](abs\w*[ _])?(diff|err)|(absolute|relative) difference"
        r"|mismatched elements|allclose|isclose|±|within \S+ (places|delta)|exceed\w* (the )?tolerance",
    ),
    CRASH,
    TIMEOUT,
    OTHER,
)
_MESSAGE_LINES = 8
_LONGEST_LINE = 300


def message_of(report: str) -> str:
    """What the last exception of a pytest report says, without the source code that the report quotes."""
    blocks = re.findall(r"(?:^E(?: .*)?\n?)+", report, re.MULTILINE)
    lines = [line[1:] for line in blocks[-1].splitlines()] if blocks else report.splitlines()[-_MESSAGE_LINES:]
    return "\n".join([line.strip()[:_LONGEST_LINE] for line in lines if line.strip()][:_MESSAGE_LINES])


def classify(message: str) -> FailureClass:
    return next((each for each in CLASSES if re.search(each.sign, message, re.IGNORECASE)), OTHER)
