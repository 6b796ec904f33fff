---
major_changes:
  - The stack's venv changes in a copy, which is tested and then switched to in one step. Staging, a busy GPU, canaries
    and ``rollback`` now hold for ``gpufleet_pip``. An adopted interpreter is put back after a failure and in a rollback.
  - The command ``gpufleet lock`` writes a stack's exact versions, checksums, commits and Python packages into one file,
    and ``gpufleet_lock`` installs exactly that.
minor_changes:
  - pip_packages - the options ``requirements``, ``project``, ``extras`` and ``groups`` install from a
    ``requirements.txt``, ``pylock.toml`` or ``pyproject.toml``.
  - Python packages, and toolkits that come from wheels, are downloaded once for the fleet. One that has only an sdist
    is built once. A new host gets the versions that its peers have.
  - The dependencies of Python packages count for drift, repair, ``status`` and the bill of materials.
  - A release that has a wheel is chosen ahead of a newer one that has only an sdist.
  - A run on hosts that need no change takes about half as long.
bugfixes:
  - Entries of ``gpufleet_pip`` whose dependencies conflict are a ``pip-conflict``.
  - A ``target``, ``prefix`` or ``root`` in pip's configuration no longer sends packages elsewhere, and ``verify`` fails
    if ``PYTHONPATH`` or the user's site-packages shadows a declared package.
  - A GPU vendor's build of torch, such as one for ROCm, is no longer replaced by the plain one.
  - Removing Python also removes the receipts of its packages, so later runs work.
  - A password in a ``NAME @ URL`` requirement or a conda channel no longer shows in the list of processes.
  - An index that wants a login is reported as ``index-unauthorized``.
  - The constraints in pip's configuration also hold when gpufleet adds its own.
  - A file name in the prefix that is not UTF-8 no longer fails the plan.
