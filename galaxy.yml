---
namespace: gpufleet
name: stack
version: 0.1.0
readme: README.md
authors:
  - The gpufleet maintainers
description: Declare, check, install and verify GPU software stacks on one host or a fleet
# Galaxy requires an address, and the project has no public one. Replace this before publishing.
repository: https://example.invalid/gpufleet
license:
  - GPL-3.0-or-later
tags:
  - infrastructure
  - linux
  - cuda
  - gpu
  - hpc
build_ignore:
  - .*
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - benchmarks
  - collections
  - dist
  - extensions
  - pyproject.toml
  - requirements*.txt
  - site.yml
  - src
  - tests
