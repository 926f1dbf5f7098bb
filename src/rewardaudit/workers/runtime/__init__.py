"""What runs in the reward's own interpreter.

This package is loaded by path under a private name, so it uses the standard library alone, imports
only relatively, and keeps to Python 3.9. There are three kinds of process:

    supervisor   runs no user code, and ends everything below it when the command ends
      template   imports the reward once
        worker   a fork of the template that makes the calls; cheap to kill and replace
"""
