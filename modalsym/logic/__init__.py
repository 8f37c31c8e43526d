"""Formulas, parsing, printing, relations and frames."""
