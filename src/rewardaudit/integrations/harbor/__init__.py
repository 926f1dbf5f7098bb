"""Harbor: trajectories in ATIF, and the job folders that hold them."""
