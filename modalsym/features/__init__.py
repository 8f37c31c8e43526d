"""Feature functions, hyperwindows and curves."""
