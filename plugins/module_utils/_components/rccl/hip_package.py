"""HIP's CMake package, which in a ROCm that was moved names files under the prefix that it was built for."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..._base.errors import StackError
from ..._base.files import read_text, remove, write_text
from ..._facts.platforms.description import Platform

_FOLDERS = ("lib*/cmake/hip", "lib/*/cmake/hip", "hip/lib*/cmake/hip")
_RUNTIME_PATH = re.compile(r'(?<=["; ])(/|\$\{\w+\}/)([^";\s)]*\b(lib(?:amdhip64|hip_hcc)\.so)[.\d]*)')
_OLD_PREFIX = re.compile(r'(?<=["; ])/[^";\s)$]*?rocm[^/";\s)]*(/hip)?(/(?:include|lib|bin)[^";\s)$]*)?(?=[";\s)])')
_SIBLING = re.compile(r"\$\{(?:CMAKE_CURRENT_LIST_DIR|_DIR)\}/([\w*-]+\.cmake)")
_PACKAGE_PREFIX = re.compile(r'PACKAGE_PREFIX_DIR "\$\{CMAKE_CURRENT_LIST_DIR\}/([./]*)"')


def usable_folder(platform: Platform, spare: Path) -> Path:
    """For `hip_DIR`: the platform's own folder or, if its files mislead, a corrected copy of them at `spare`."""
    folder = _find(platform)
    texts = {path.name: read_text(path) or "" for path in folder.glob("*.cmake")}
    corrected = {name: _with_runtime_path(text, folder, platform) for name, text in texts.items()}
    if corrected == texts:
        return folder
    remove(spare)
    for name, text in corrected.items():
        write_text(spare / name, _as_if_in(folder / name, spare, _with_prefix(text, platform)), durable=False)
    return spare


def _find(platform: Platform) -> Path:
    """The package finds its prefix by counting folders up, so of a link and its target only one may work."""
    named = [path for pattern in _FOLDERS for path in sorted(Path(platform.home).glob(pattern))]
    folders = [folder for path in named for folder in (path.resolve(), path) if (folder / "hip-config.cmake").is_file()]
    if not folders:
        message = f"{platform} has no hip-config.cmake."
        raise StackError("rocm-cmake-path", message, "Install HIP's development package, or name another rocm_path.")

    def finds_headers(folder: Path) -> bool:
        upwards = _PACKAGE_PREFIX.search(read_text(folder / "hip-config.cmake") or "")
        return bool(upwards and os.path.isdir(os.path.normpath(f"{folder}/{upwards[1]}/include/hip")))

    return max(folders, key=finds_headers)


def _with_runtime_path(text: str, folder: Path, platform: Platform) -> str:
    def correct(match: re.Match[str]) -> str:
        if match[1] == "/":  # It may also exist, in another ROCm.
            right = os.path.exists(match[0]) and _is_within(match[0], platform)
        else:
            right = any((root / match[2]).exists() for root in folder.parents if _is_within(str(root), platform))
        library = match[0] if right else platform.library(match[3])
        if not library:
            message = f"{folder} names {match[0]}, and {platform} has no {match[3]} anywhere."
            raise StackError("rocm-cmake-path", message, "Install HIP's runtime, or name another rocm_path.")
        return library

    return _RUNTIME_PATH.sub(correct, text)


def _with_prefix(text: str, platform: Platform) -> str:
    def correct(match: re.Match[str]) -> str:
        places = (f"{platform.home}{part}{match[2] or ''}" for part in (match[1] or "", ""))
        return match[0] if _is_within(match[0], platform) else next(filter(os.path.exists, places), match[0])

    return _OLD_PREFIX.sub(correct, text)


def _as_if_in(original: Path, spare: Path, text: str) -> str:
    """The copies include each other, and find all else from where their originals are."""
    text = _SIBLING.sub(lambda match: f"{spare}/{match[1]}", text)
    text = text.replace("${CMAKE_CURRENT_LIST_DIR}", str(original.parent))
    return text.replace("${CMAKE_CURRENT_LIST_FILE}", str(original))


def _is_within(path: str, platform: Platform) -> bool:
    return f"{os.path.realpath(path)}/".startswith(f"{os.path.realpath(platform.home)}/")
