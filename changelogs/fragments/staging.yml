---
bugfixes:
  - Installing the same version from other inputs, such as another archive or other GPU targets, no longer deletes the
    folder that is in use. It obeys ``activate``, ``--stage-only``, a busy GPU and the stage step of ``upgrade``, and
    ``rollback`` takes it back.
  - python_env, rocm_install and gpu_platform - ``activate`` set to false no longer activates.
  - After a rollback of the stack's Python, ``verify`` no longer reports the packages of ``gpufleet_pip`` as missing.
  - A source distribution that is named without a version now resolves to a release that supports the host's Python.
  - Hosts that mount one prefix under different server names are recognised as sharing it, once it has been used.
minor_changes:
  - A change that is only staged says so, and has ``staged`` in JSON.
  - gpufleet diagnose - a log is read in one encoding, which is UTF-8, UTF-16 or GBK. Bytes of any other are replaced.
  - A catalog table in UTF-16 is refused, with the advice to save it as UTF-8.
