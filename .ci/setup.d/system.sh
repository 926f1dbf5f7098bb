#!/usr/bin/env bash
# Debian's packages, in one script because two runs of apt cannot overlap: Chromium for the reports,
# bubblewrap for the sandbox, `ip` for the network namespace that Ray is kept in, and Podman for tasks.
set -euo pipefail
missing=()
command -v chromium >/dev/null || missing+=(chromium fonts-dejavu-core)
command -v bwrap >/dev/null || missing+=(bubblewrap)
command -v ip >/dev/null || missing+=(iproute2)
command -v podman >/dev/null || missing+=(podman runc containernetworking-plugins iptables)
command -v mmdebstrap >/dev/null || missing+=(mmdebstrap)
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    [ "${#missing[@]}" = 0 ] || echo "Not installed, so their tests will skip: ${missing[*]}" >&2
    exit 0
fi
if [ "${#missing[@]}" -gt 0 ]; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get -qq update
    apt-get -qq -o DPkg::Lock::Timeout=120 install --yes --no-install-recommends "${missing[@]}" >/dev/null
fi

# The tasks in the tests start from this image. It is made from Debian's packages, so no registry is needed.
image=localhost/rewardaudit-tests:1
if ! podman image exists "$image"; then
    . /etc/os-release
    sources=/etc/apt/sources.list.d/debian.sources
    [ -e "$sources" ] || sources=/etc/apt/sources.list
    mmdebstrap --quiet --variant=essential --format=tar \
        --include=git,passwd,python3-pytest,python-is-python3,sqlite3 \
        "$VERSION_CODENAME" - "$sources" | podman import --quiet - "$image" >/dev/null
fi
