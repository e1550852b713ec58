"""The functions that users call, a file each."""
