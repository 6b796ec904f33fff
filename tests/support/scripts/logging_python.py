#!/usr/bin/python3 -IS
"""Logs the name of each Ansible module that it is asked to run, then becomes the real interpreter."""

import os
import re
import sys

INTERPRETER = "@INTERPRETER@"

if len(sys.argv) == 1:
    program = sys.stdin.buffer.read()
    replay = os.memfd_create("module")
    os.write(replay, program)
    os.lseek(replay, 0, os.SEEK_SET)
    os.dup2(replay, 0)
    module = re.search(rb"(?:mod_name|module_fqn)=['\"][\w.]+\.(\w+)['\"]", program)
    module = module or re.search(rb'"_ansible_module_name": "[\w.]+\.(\w+)"', program)
else:
    module = re.search(rb"AnsiballZ_(\w+)\.py$", os.fsencode(sys.argv[1]))

if module:
    with os.fdopen(os.open(f"{__file__}.log", os.O_WRONLY | os.O_APPEND), "wb") as log:
        log.write(module[1] + b"\n")
os.execvp(INTERPRETER, [INTERPRETER, *sys.argv[1:]])
