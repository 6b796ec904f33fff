"""The options of `build_wheel`."""

from __future__ import annotations

from ..._base import options
from ..._build.options import BUILD, CHECKS

OPTIONS: options.Options = {
    **options.INSTALL,
    **BUILD,
    **{name: {**options.HOST[name], **options.INPUT} for name in ("platform", "environment_modules")},
    "name": {"type": "str", "required": True},
    "git": {"type": "str"},
    "ref": {"type": "str"},
    "sdist": {"type": "str"},
    "path": {"type": "str"},
    "checksum": {"type": "str"},
    "remote_src": {"type": "bool", "default": False},
    "recipe": {"type": "str"},
    "version": options.VERSION,
    "command": {"type": "list", "elements": "str"},
    "requirements": {"type": "list", "elements": "str"},
    "requirement_files": {"type": "list", "elements": "str"},
    "as_of": {"type": "str"},
    "against": {"type": "list", "elements": "str"},
    "isolated": {"type": "bool"},
    "narrow_targets": {"type": "bool"},
    "allow_prebuilt": {"type": "bool"},
    "depends": {"type": "dict"},
    "checks": {"type": "dict", "options": CHECKS},
    "python": {"type": "str"},
    "cuda_home": {"type": "str"},
    "wheelhouse": {**options.INPUT, "type": "str"},
    "label": {"type": "str"},
    "repair": {"type": "bool"},
    "publish": {**options.INPUT, "type": "str"},
    "install": {"type": "bool", "default": True},
    "dependencies": {**options.INPUT, "type": "bool", "default": True},
    "editable": {**options.INPUT, "type": "bool", "default": False},
    "checkout": {**options.INPUT, "type": "str"},
    "prepare_only": {"type": "bool", "default": False},
}
