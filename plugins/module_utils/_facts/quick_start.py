"""Makes the probe cheaper to start and to end. It acts on being imported, so it comes before the probe's files."""

from __future__ import annotations

import gc
import os
import sys
from zipimport import zipimporter

_OURS = os.path.dirname(os.path.dirname(__file__))


class _Importer(zipimporter):
    def get_filename(self, fullname: str) -> str:
        """Python's own compiles the file to learn its name, and then again to run it. A payload has only sources."""
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return f"{path}/__init__.py" if self.is_package(fullname) else f"{path}.py"


def _importer_for(path: str) -> _Importer:
    if not path.startswith(_OURS):
        raise ImportError(path)
    return _Importer(path)


# Only in Ansible's payload: the controller imports modules too, for their documentation.
if isinstance(globals().get("__loader__"), zipimporter):
    sys.path_hooks.insert(0, _importer_for)
    for folder in [each for each in sys.path_importer_cache if each.startswith(_OURS)]:
        del sys.path_importer_cache[folder]
    # The probe makes no cycles worth collecting, and what is frozen is also spared the collections at exit.
    gc.disable()
    gc.freeze()
