"""What the frameworks share when `episodes` steps their environments, in the user's interpreter."""
