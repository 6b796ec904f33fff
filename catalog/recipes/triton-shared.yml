description: The triton-shared plugin, which Triton compiles as part of its own build.
kind: source
git: https://github.com/microsoft/triton-shared.git
ref: main
made_for: triton-hash.txt
# Older trees have all of Triton as a submodule in place of that file.
submodules: false
lfs: false
programs: ["**/triton-shared-opt"]
checks:
  commands: [[triton-shared-opt, --help]]
