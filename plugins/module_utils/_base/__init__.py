"""What everything else stands on: errors, files, processes, paths and shared options."""
