"""The version, which results record."""

__version__ = "0.2.0"
