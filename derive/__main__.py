import os
import sys

# `python -m` puts the working folder first, where a stranger's `signal.py` would be run.
if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
    del sys.path[0]

from derive.cli import main

main()
