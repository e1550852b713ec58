"""From a file, a folder or a frame to tables. `registry` says how to add a format."""

from nofluke.readers.inputs import only, read, read_all, whole

__all__ = ["only", "read", "read_all", "whole"]
