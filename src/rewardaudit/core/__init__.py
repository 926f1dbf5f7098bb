"""The records that every part shares, waivers, and the catalogue of finding codes."""
