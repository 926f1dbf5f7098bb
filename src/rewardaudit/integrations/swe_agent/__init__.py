"""SWE-agent and its `.traj` files."""
