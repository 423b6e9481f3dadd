import sys

# `python -m` puts the working folder first, where a user's random.py would hide the standard library's.
if not sys.flags.safe_path:
    del sys.path[0]

from thetahat.cli import main

raise SystemExit(main())
