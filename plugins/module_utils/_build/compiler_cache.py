"""What ccache needs in order to hit across build trees, and never with an object that the compiler would not make."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Mapping, NamedTuple

from .._base.files import write_text
from .._base.process import query

# These choose the GPU code, and ccache sees none of them.
_UNSEEN_VARIABLES = ("NVCC_CCBIN", "HCC_AMDGPU_TARGET", "HIPCC_COMPILE_FLAGS_APPEND", "HIP_PLATFORM", "ROCM_PATH")
# Left to itself, ccache returns wrong objects for nvcc in two ways. It does not hash nvcc's variables of flags, so they
# move to the command line. And `nvcc -E` shows only the device's side of `#ifdef __CUDA_ARCH__`, so ccache is made to
# hash the files that nvcc lists as dependencies instead.
_NVCC_LAUNCHER = r"""#!/bin/sh
set -f
compiler=$1 compiles= lists= output= previous=
shift
case $compiler in @STAND_INS@/*) exec "$compiler" "$@" ;; esac
set -- ${NVCC_PREPEND_FLAGS-} "$@" ${NVCC_APPEND_FLAGS-}
unset NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS
for word do
    shift
    case $word in
        -c | -dc | --compile | --device-c) compiles=yes ;;
        -MD | -MMD | --generate-*dependencies-with-compile) word=-MD lists=yes ;;
        --dependency-output) word=-MF ;;
    esac
    [ "$previous" = -o ] && output=$word
    previous=$word
    set -- "$@" "$word"
done
[ -n "$compiles" ] && [ -n "$output" ] || exec "$compiler" "$@"
export CCACHE_DEPEND=1
[ -n "$lists" ] && exec @CCACHE@ "$compiler" "$@"
@CCACHE@ "$compiler" "$@" -MD -MF "$output.ccache.d"
status=$?
rm -f -- "$output.ccache.d"
exit $status
"""


class CompilerCache(NamedTuple):
    program: str
    folder: Path
    context: object
    """No object is shared between two contexts."""

    def variables(self, env: Mapping[str, str], tree: Path, stand_ins: Path) -> dict[str, str]:
        # nvcc runs the host's compiler, which ccache does not look at.
        host_compiler = query([env.get("NVCC_CCBIN") or "g++", "--version"], env).output
        unseen, file = [self.context, host_compiler, [env.get(name) for name in _UNSEEN_VARIABLES]], "context.json"
        write_text(stand_ins / file, json.dumps(unseen), durable=False)
        return {
            "CCACHE_DIR": env.get("CCACHE_DIR", str(self.folder)),
            "CCACHE_BASEDIR": str(tree),
            "CCACHE_NOHASHDIR": "1",
            "CCACHE_EXTRAFILES": os.pathsep.join(filter(None, [str(stand_ins / file), env.get("CCACHE_EXTRAFILES")])),
        }

    def nvcc_launcher(self, stand_ins: Path) -> str:
        """A program that takes nvcc and its arguments. A stand-in is passed through, since it calls this itself."""
        script = _NVCC_LAUNCHER.replace("@CCACHE@", shlex.quote(self.program))
        write_text(
            stand_ins / "launch", script.replace("@STAND_INS@", shlex.quote(str(stand_ins))), 0o755, durable=False
        )
        return str(stand_ins / "launch")
