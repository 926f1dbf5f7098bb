"""A run, shown in the terminal or written as HTML, Markdown or JUnit."""
