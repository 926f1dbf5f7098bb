"""Running the user's code: the pool, confinement, Ray, and the standard-library runtime."""
