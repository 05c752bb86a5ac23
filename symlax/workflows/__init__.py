"""The verbs, their results, plots and reports."""
