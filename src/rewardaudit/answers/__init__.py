"""What an answer means: one module per kind, which makes provably wrong and provably equal forms."""
