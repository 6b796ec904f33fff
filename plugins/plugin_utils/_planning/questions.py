"""What the planner asks the probe."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Questions:
    """What the probe should find out besides its usual facts. Answers come under the same name in the facts."""

    paths: list[str] = field(default_factory=list)
    pythons: list[str] = field(default_factory=list)
    """Paths or versions; answered in `interpreters`."""
    compilers: list[str] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)
    toolkits: list[str] = field(default_factory=list)
    environments: list[list[list[str] | None]] = field(default_factory=list)
    """Pairs of scripts and modules. The platforms that they bring come first in `platforms`."""
    commands: dict[str, list[str]] = field(default_factory=dict)
    """Quick commands that change nothing, by a name of your choice; answered with `status` and `output`."""
