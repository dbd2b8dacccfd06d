"""The only importer of Ray."""

import os
import sys

# These keep a Ray that we start quiet and on loopback. Ray reads them on import, so a process that
# has imported it already, such as a worker of a cluster, is left as it is.
PRIVATE_RAY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
}
if not os.environ.get("RAY_ADDRESS") and "ray" not in sys.modules:
    os.environ.update(PRIVATE_RAY | os.environ)
# Tune would write TensorBoard and CSV files, and catch the signals that we end on.
os.environ.setdefault("TUNE_DISABLE_AUTO_CALLBACK_LOGGERS", "1")
os.environ.setdefault("TUNE_DISABLE_SIGINT_HANDLER", "1")
