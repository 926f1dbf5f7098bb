"""The command line: parse flags, read files, call an audit, render."""
