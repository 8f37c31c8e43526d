"""Data sets, patches and generated examples."""
