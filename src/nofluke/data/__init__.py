"""Readers, roles and pairing: any input in, one `Dataset` out."""
