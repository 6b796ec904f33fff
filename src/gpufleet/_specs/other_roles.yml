---
# The roles that are no component's, with the keys of documentation.RoleText. Their tasks are written by hand.
environment:
  short_description: Keep env.sh, the modulefiles and the login line current
  settings: [login]
  fact: what other roles have installed
  example: |
    gpufleet_login: true
verify:
  short_description: Prove that the declared stack works
  description: With C(--check), what the other roles would have installed is reported as skipped, and nothing is run.
  settings: [verify_deep]
  fact: what other roles have installed
  example: |
    gpufleet_verify_deep: true
builders:
  short_description: Have the group gpufleet_builders compile for this host
  description: The roles that build include it, for each host that is not a builder itself. Do not call it yourself.
