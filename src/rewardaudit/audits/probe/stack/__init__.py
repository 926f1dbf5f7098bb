"""What a reward teaches through ordinary replies: by part, by length, and within a group."""
