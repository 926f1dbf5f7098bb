"""Building a sound reward: contracts, the calculator, the register and episode rules."""
