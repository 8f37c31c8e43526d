"""The command: arguments in, tables out."""
