"""The command line, killed with SIGKILL at a chosen point: doomed_driver.py POINT ARGUMENTS..."""

import os
import signal
import sys

from raysrl.cli.main import main
from raysrl.files.storage.s3 import S3Store
from raysrl.labelling.job import Job
from raysrl.labelling.lease import Lease


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_before(owner, method, when=lambda *arguments: True):
    real = getattr(owner, method)

    def doomed(*arguments, **options):
        if when(*arguments):
            die()
        return real(*arguments, **options)

    setattr(owner, method, doomed)


def is_recording(lease, change=None):
    return getattr(change, "__name__", "") == "record" and len(lease.manifest.served.shards) >= 2


POINTS = {
    "written, not recorded": (Lease, "commit", is_recording),
    "recorded, not moved": (S3Store, "move"),
    "mid-move": (S3Store, "delete", lambda store, address: "/_staging/" in address),
    "replaced, not deleted": (S3Store, "delete", lambda store, address: "/part-" in address),
    "all recorded": (Job, "_end"),
}

if __name__ == "__main__":
    die_before(*POINTS[sys.argv[1]])
    main(sys.argv[2:])
