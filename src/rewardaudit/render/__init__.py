"""A run, shown in the terminal or written as HTML, Markdown, JUnit or SARIF."""

# A report's form by its file's ending. Each is a module of `forms` with `render(outline) -> str`.
ENDINGS = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".xml": "junit",
    ".sarif": "sarif",
}
