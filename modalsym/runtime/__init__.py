"""Compilation, vector instructions and threads."""
