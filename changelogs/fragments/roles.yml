---
minor_changes:
  - The playbook ``site`` and the roles set the fact ``gpu_stack``, with the path and version of each active component.
  - The playbook ``site`` includes only the roles that have work, so it no longer prints a skipped task for each of the
    others. ``--list-tasks`` no longer shows the roles' tasks.
  - Each role has a README, shows its defaults in ``defaults/main.yml``, and lists its options in its argument spec.
  - Add the lookup ``components``, which lists the components in their order.
bugfixes:
  - verify role - in check mode, what would have been installed is reported as skipped, so it passes on a fresh host.
  - wheels role - an entry that is only a name is no longer refused by the role's argument spec.
