"""Where the scripts in .ci/setup.d put the third-party programs that the tests marked `real` use."""

import os
from pathlib import Path

CACHE = Path(os.environ.get("REWARDAUDIT_CACHE") or Path.home() / ".cache/rewardaudit")
