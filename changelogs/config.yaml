---
# For antsibull-changelog, which gathers fragments/ into changelog.yaml, and writes CHANGELOG.md from that.
title: gpufleet
changes_file: changelog.yaml
changes_format: combined
notesdir: fragments
keep_fragments: false
changelog_nice_yaml: true
output:
  - file: CHANGELOG.md
    format: md
