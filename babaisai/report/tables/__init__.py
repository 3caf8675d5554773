"""The tables of a report, the same in the terminal, on the page, in Markdown and in LaTeX."""
