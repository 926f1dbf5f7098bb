"""NVIDIA NeMo Gym."""
