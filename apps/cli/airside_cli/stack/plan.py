"""What `airside up` tells the supervisor."""

import signal
import sys
from dataclasses import dataclass

# -P keeps the folder that the command runs in, which may be anyone's repository, off the import path.
AIRSIDE = [sys.executable, "-P", "-m", "airside_cli"]
MACHINE_ENROLLED = signal.SIGUSR1


@dataclass
class Plan:
    host: str
    port: int
    daemon: bool
    sandbox: bool
    detach: bool
