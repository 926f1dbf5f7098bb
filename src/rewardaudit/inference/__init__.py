"""Every word list: what prompts and names suggest. A guess from here never makes a finding certain."""
