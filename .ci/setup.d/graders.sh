#!/usr/bin/env bash
# The interpreter for the outside graders, where that collection is present.
set -euo pipefail
setup=${REWARDAUDIT_SHARED:-../shared}/graders/setup.sh
[ ! -f "$setup" ] || bash "$setup"
