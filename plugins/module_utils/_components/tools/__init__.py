"""Build tools, such as CMake."""
