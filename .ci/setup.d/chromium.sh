#!/usr/bin/env bash
# Chromium, for the tests that open a report in a real browser.
set -euo pipefail
command -v chromium >/dev/null && exit 0
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "chromium: not on PATH, so the browser tests will skip" >&2
    exit 0
fi
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
apt-get -qq -o DPkg::Lock::Timeout=120 install --yes --no-install-recommends chromium fonts-dejavu-core >/dev/null
