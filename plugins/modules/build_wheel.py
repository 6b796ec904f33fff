#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: build_wheel
short_description: Build a wheel once for a fleet, and install it
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Builds a wheel from a folder, a source distribution or a git repository, checks its GPU code, and installs it.
  - A build has a key, the hash of its inputs. One host compiles each key, and the others get its wheel from the
    controller's store.
  - The build is detached. It outlives the connection and the controller, and the next run attaches to it.
  - A wheel that fails its checks is taken out again, and the one before it is put back.
  - With O(activate=false) the wheel is built, against what is staged, and not installed.
options:
  name:
    description: The package's name. With no source and no recipe, its sdist is taken from the package index.
    type: str
    required: true
  git:
    description: A repository's address, or its path. Submodules and LFS files are fetched too.
    type: str
  ref:
    description: A tag, branch or commit of O(git). The default is the recipe's, else the repository's default branch.
    type: str
  sdist:
    description: A source distribution, as V(NAME==VERSION) on the package index, or as an archive's address or path.
    type: str
  path:
    description: A source folder or archive. Version control, virtual environments and build output are left out.
    type: str
  checksum:
    description: The hash of O(sdist) or of an archive, as V(sha256:HEX).
    type: str
  remote_src:
    description: Whether paths that are otherwise on the controller are on the host.
    type: bool
    default: false
  recipe:
    description:
      - The name of a recipe in the catalog, or the path of a C(.yml) file on the controller.
      - The default is the catalog's recipe called O(name), if there is one. V(none) turns that off.
      - "A recipe that says C(automatic: without-source) is the default only where no source is given."
    type: str
  version:
    description: The version, quoted. It chooses the recipe's tag or the sdist.
    type: raw
  command:
    description:
      - A command that builds the wheel in the source's root, in place of the project's build backend.
      - It may use the placeholders of recipes, such as V({python}), V({jobs}) and V({output}).
    type: list
    elements: str
  requirements:
    description: More packages for the build. They go into a venv of its own.
    type: list
    elements: str
  requirement_files:
    description: Files of the source that list more of them, in pip's format. One that is missing is skipped.
    type: list
    elements: str
    version_added: 0.2.0
  as_of:
    description:
      - A day, such as V(2024-07-17). The build's and the wheel's requirements get that day's releases, where they fit.
      - The default is the recipe's, else the preset's. V(none) takes the newest releases.
    type: str
    version_added: 0.2.0
  against:
    description:
      - Packages in O(python) that the build compiles against. It sees them, and their versions are in its key.
      - C(torch) is one of them whenever it is installed.
    type: list
    elements: str
  isolated:
    description:
      - Whether the packages installed in O(python) are hidden from the build.
      - By default they are hidden from a build backend, unless there is something to compile O(against).
    type: bool
  narrow_targets:
    description:
      - Whether nvcc compiles for O(gpu_targets) alone, whatever architectures the project's build files name.
      - The default is V(true).
    type: bool
  allow_prebuilt:
    description:
      - Whether the project's build may download a wheel of the project in place of compiling it.
      - The default is V(false).
    type: bool
  depends:
    description: Options for the recipe's dependencies, by name, such as their C(git), C(ref), C(env) or C(cmake_args).
    type: dict
  checks:
    description: What proves the wheel, in place of the recipe's checks of the same kind.
    type: dict
    suboptions:
      imports:
        description: Modules that must import. The default is the wheel's main module.
        type: list
        elements: str
      device_code:
        description: V(true) if the wheel must hold GPU code. V(false) if it need not, though its source has some.
        type: bool
      files:
        description: Patterns that must each match a file in the wheel.
        type: list
        elements: str
      keep:
        description: Patterns of source files, such as tests, that travel in the wheel. Commands find them in V({kept}).
        type: list
        elements: str
      commands:
        description: Commands, each a list of words, that must succeed once it is installed.
        type: list
        elements: raw
      gpu_commands:
        description: The same, but skipped where there is no GPU, and run under O(launcher).
        type: list
        elements: raw
      tests:
        description:
          - Runs the package's own tests with pytest before it is installed, from a copy outside its source.
          - V({}) takes the defaults. They run under O(launcher).
        type: dict
        suboptions:
          paths:
            description: Folders, files or test ids, from the source's top. The default is its folder of tests.
            type: list
            elements: str
          args:
            description: More arguments for pytest.
            type: list
            elements: str
          requirements:
            description: What the tests need besides pytest. It goes into a venv of their own.
            type: list
            elements: str
          env:
            description: Variables for the tests.
            type: dict
          timeout:
            description: Seconds after which one test is ended, and the others go on.
            type: int
          allow_failures:
            description: Whether to install the wheel, with a warning, although tests fail.
            type: bool
          rerun:
            description: Any text. When it changes the tests run again, though the wheel is the same.
            type: str
  python:
    description: The interpreter to build for and install into. The default is the stack's, which is made if need be.
    type: str
  cuda_home:
    description: The toolkit to compile with. The default is the declared platform, else the stack's, else the host's.
    type: str
  wheelhouse:
    description:
      - The host's folder of wheels, which is also an index for pip under C(simple/).
      - The default is C(<prefix>/gpufleet/wheelhouse).
    type: str
  label:
    description: A local version label, such as V(cu126) or V(ppu1.4.2). V(auto) names the toolkit.
    type: str
  repair:
    description: Whether auditwheel bundles the libraries that it links to, other than GPU, MPI and torch libraries.
    type: bool
  publish:
    description: The upload address of a private index, with the user and password in it. The controller uploads.
    type: str
  install:
    description: Whether to install the wheel, or only to put it into O(wheelhouse).
    type: bool
    default: true
  dependencies:
    description: Whether to install the packages that the wheel requires.
    type: bool
    default: true
  editable:
    description:
      - Whether to build in the source itself and install a pointer to it. An edit is rebuilt by the next run.
      - A O(path) that exists on the host is used as it is. Any other source is put into O(checkout), once.
    type: bool
    default: false
  checkout:
    description: The host's folder for an editable source. The default is under C(<prefix>/gpufleet/src).
    type: str
  prepare_only:
    description: Stop before the build's steps, and return RV(tree), for someone who wants to build by hand.
    type: bool
    default: false
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.build
"""

EXAMPLES = r"""
- name: Ensure that PyCUDA is built for this stack and installed
  gpufleet.stack.build_wheel:
    name: pycuda
    sdist: pycuda==2026.1

- name: Build a tag for two architectures as a Slurm job, and publish it
  gpufleet.stack.build_wheel:
    name: kernels
    git: https://git.example/lab/kernels.git
    ref: v1.4.0
    gpu_targets: [sm_80, sm_90]
    launcher: [srun, -p, build, -c, "32"]
    label: auto
    publish: "https://ci:{{ index_password }}@pip.example/"
    install: false

- name: Work on a project in place
  gpufleet.stack.build_wheel:
    name: kernels
    path: ~/src/kernels
    remote_src: true
    editable: true
"""

RETURN = r"""
wheel:
  description: The wheel's path on the host. Null in check mode if it would have to be made.
  returned: success
  type: str
  sample: /usr/local/gpufleet/wheelhouse/3f9c0a1e5b7d4c2a8e6f1b0d9c7a5e34/pycuda-2026.1-cp311-cp311-linux_x86_64.whl
key:
  description: The hash of the build's inputs.
  returned: success
  type: str
  sample: 3f9c0a1e5b7d4c2a8e6f1b0d9c7a5e34
built:
  description: Whether this host compiled it in this call.
  returned: success
  type: bool
path:
  description: The folder that it is installed in or, with O(install=false), that holds the wheel.
  returned: success
  type: str
version:
  description: The wheel's version, with its label.
  returned: success
  type: str
  sample: 2026.1+cu126
gpu_targets:
  description: What it was built for. Empty if that was left to the project.
  returned: when it is installed
  type: list
  elements: str
log:
  description: The path of the output on the host. It is that of the build if RV(built) is true.
  returned: when a command was run
  type: str
tests:
  description: How many tests C(passed), C(failed) and were C(skipped), and in C(classes) the failures, sorted.
  returned: with O(checks.tests)
  type: dict
tree:
  description: The build tree. It holds C(source/), and C(build-env.sh), which sets the build's environment.
  returned: with O(keep_tree) or O(prepare_only)
  type: str
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.wheel import build_wheel, options
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("build_wheel", options.OPTIONS, build_wheel.run)


if __name__ == "__main__":
    main()
