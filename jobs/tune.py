#!/usr/bin/env python3
"""`raysrl tune` as a Ray job, with the same options."""

import sys

from raysrl.cli.main import main

if __name__ == "__main__":
    main(["tune", *sys.argv[1:]])
