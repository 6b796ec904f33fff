---
# The first half of `gpufleet bundle` and `gpufleet lock`, which then work from the surveys.
- name: Survey
  hosts: all
  gather_facts: false
  tags: [always]
  tasks:
    - name: Find out what the host's stack takes from the network
      gpufleet.stack.stack_bundle:
        folder: "{{ _gpufleet_surveys }}"
        whole: "{{ _gpufleet_whole | default(true) }}"
        for_lock: "{{ _gpufleet_for_lock | default(omit) }}"
