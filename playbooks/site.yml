---
# A converged host costs the one call of the first play: the second is only for hosts with work.
- name: Plan
  hosts: all
  gather_facts: false
  tags: [always]
  tasks:
    - name: Compare the host with its declared stack
      gpufleet.stack.stack_plan:
      register: _gpufleet_plan

    # Skipping a task takes a worker process for each host, and `meta` takes none.
    - name: Leave out the hosts that have no work
      ansible.builtin.meta: end_host
      when: not (_gpufleet_plan.roles | default([]) or _gpufleet_verifies_later | default(false))

    - name: Ensure that hosts which share a prefix declare one stack
      gpufleet.stack.stack_sharing:
        facts: "{{ _gpufleet_plan.facts }}"
      when: _gpufleet_plan.changes | length > 0

    # Ansible runs no further play once all hosts of one have failed, so in an upgrade those that are staged go along.
    - name: Note the roles that have work
      ansible.builtin.group_by:
        key: gpufleet_pending_{{ _gpufleet_role }}
        parents: [gpufleet_pending]
      loop: "{{ _gpufleet_plan.roles | default([]) or (['verify'] if _gpufleet_verifies_later | default(false) else []) }}"
      loop_control:
        loop_var: _gpufleet_role
      changed_when: false

- name: Apply
  hosts: "{{ 'gpufleet_pending' if 'gpufleet_pending' in groups | default({}) else '!all' }}"
  gather_facts: false
  vars:
    _gpufleet_facts: "{{ _gpufleet_plan.facts }}"
    _gpufleet_roles: "{{ query('gpufleet.stack.components') }}"
    _gpufleet_groups: "{{ (_gpufleet_roles + ['environment']) | map('regex_replace', '^', 'gpufleet_pending_') }}"
  tasks:
    # The plan has followed the tags already. This task is for --list-tags, which does not look into includes.
    - name: Offer each component as a tag
      ansible.builtin.meta: noop
      tags: "{{ ['never'] + _gpufleet_roles }}"

    # Ansible orders a loop's includes by the first host that asks for each, so all hosts ask for the same ones.
    - name: Run the roles that have work
      ansible.builtin.include_role:
        name: gpufleet.stack.{{ _gpufleet_role }}
        rolespec_validate: false  # The plan has checked the variables.
        apply:
          when: _gpufleet_role in _gpufleet_plan.roles
          tags: [always]
      loop: "{{ _gpufleet_groups | select('in', groups) | map('replace', 'gpufleet_pending_', '') | list }}"
      loop_control:
        loop_var: _gpufleet_role
      tags: [always]

    - name: Verify what has changed
      ansible.builtin.import_role:
        name: gpufleet.stack.verify
        rolespec_validate: false
      when: _gpufleet_plan.changes | length > 0 and not (ansible_check_mode or _gpufleet_verifies_later | default(false))
      tags: [always, verify]
