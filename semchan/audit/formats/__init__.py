"""One module for each form of report. Each has `render(report) -> str`."""
