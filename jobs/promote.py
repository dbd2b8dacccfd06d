#!/usr/bin/env python3
"""`raysrl promote` as a Ray job, with the same options."""

import sys

from raysrl.cli.main import main

if __name__ == "__main__":
    main(["promote", *sys.argv[1:]])
