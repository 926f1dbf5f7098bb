"""What is particular to an outside framework, one folder for each. `table.py` lists them."""
