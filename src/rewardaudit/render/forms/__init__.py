"""The forms of a report. `outline` settles what is said; each form settles how it looks."""
