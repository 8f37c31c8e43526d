"""Text, plots, graphs and the HTML report."""
