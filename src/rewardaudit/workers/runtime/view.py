"""The copy-on-write view: all that the user can read is there, and whatever is written is discarded.

Bubblewrap gives the namespace, and the overlays are mounted here. Its own overlays came only in version
0.11, which few systems have, and it gives up on any folder that has another mount inside it.

An ordinary user may not overlay such a folder either, and `/` is always one. So it is rebuilt in memory,
and each of its entries is given an overlay of its own. Whatever cannot be overlaid is read-only.
"""

from __future__ import annotations

import ctypes
import os
import re
import stat
from contextlib import suppress

_READ_ONLY, _REMOUNT, _BIND, _MOVE, _RECURSIVE = 1, 32, 1 << 12, 1 << 13, 1 << 14
_DETACH = 2
_CLEAR_AMBIENT_CAPABILITIES = (47, 4, 0, 0, 0)
_CAPABILITY_VERSION = 0x20080522
# These hold no files of the user's, and the GPU is reached through them.
_KERNEL_FOLDERS = ("/proc", "/sys", "/dev")
# A file in a rebuilt folder is copied up to this size, so that it can be written. A larger one is read-only.
_LARGEST_COPY = 1 << 18

_libc = ctypes.CDLL(None, use_errno=True)


def enter(outer_namespace: str, private: str, scratch: str, own_folders: list[str]) -> None:
    """Moves this process into a new view. Raises OSError if it cannot.

    What is written is kept under `private`. Only `scratch` is the real folder, so that a program outside,
    such as a container daemon, can be handed a temporary file.
    """
    if not outer_namespace or os.readlink("/proc/self/ns/mnt") == outer_namespace:
        raise OSError("bubblewrap gave no mount namespace")
    working_folder = os.getcwd()
    was_writable = os.access(working_folder, os.W_OK) and os.stat(working_folder).st_uid == os.getuid()
    os.mkdir(private, 0o700)
    try:
        builder = _ViewBuilder(os.path.realpath(private), [working_folder, *own_folders])
        builder.show("/")
    except OSError:
        _release(private)
        raise
    for path in [os.path.realpath(scratch), *_sockets()]:
        # A socket cannot be connected to through an overlay.
        with suppress(OSError):
            _mount(path, builder.root + path, flags=_BIND)
    if os.getuid():
        # The root that was rebuilt in memory belongs to the user, and the real one does not.
        with suppress(OSError):
            os.chmod(builder.root, 0o555)
    os.chdir(builder.root)
    _mount(".", "/", flags=_MOVE)
    _release(private)
    os.chroot(".")
    os.chdir(working_folder)
    if os.getuid():
        _drop_capabilities()
    if was_writable and not os.access(working_folder, os.W_OK):
        raise OSError("the working folder cannot be overlaid")
    os.makedirs(scratch, exist_ok=True)


def _release(private: str) -> None:
    """Detaches what is still mounted in the private folder, which could otherwise not be removed."""
    for name in ("root", "layers"):
        while not _libc.umount2(os.fsencode(f"{private}/{name}"), _DETACH):
            pass


class _ViewBuilder:
    """Builds the view under `root`, folder by folder."""

    def __init__(self, private: str, own_folders: list[str]) -> None:
        self.mounts = _mount_points()
        self.own_folders = [os.path.realpath(path) for path in own_folders if os.path.isdir(path)]
        self.root, self.layers = f"{private}/root", f"{private}/layers"
        self.layer_count = 0
        # Without root's rights, an overlay can only keep its marks in the user's own attributes.
        self.extra_options = ""
        os.mkdir(self.root)
        os.mkdir(self.layers)
        _mount("tmpfs", self.root, "tmpfs", options="mode=755")
        if not self._choose_options():
            # The temporary folder is itself on an overlay, as in a container, or on a network disk.
            _mount("tmpfs", self.layers, "tmpfs")
            if not self._choose_options():
                raise OSError("this kernel lets no overlay be mounted")

    def _choose_options(self) -> bool:
        """Tries an overlay on an empty folder. `volatile` spares a flush of the whole disk at the end."""
        for options in (",volatile,userxattr", ""):
            self.extra_options = options
            with suppress(OSError):
                trial = self._new_layer()
                self._overlay(trial, trial)
                _libc.umount2(os.fsencode(trial), _DETACH)
                return True
        return False

    def show(self, folder: str) -> None:
        """Makes a real folder appear at its place in the view, with the mounts inside it."""
        target = self.root + folder
        if folder in _KERNEL_FOLDERS:
            _mount(folder, target, flags=_BIND | _RECURSIVE)
            if folder == "/dev" and os.path.realpath("/dev/shm") in self.mounts:
                with suppress(OSError):
                    self._overlay("/dev/shm", f"{target}/shm")
            return
        inner_mounts = _outermost([path for path in self.mounts if _is_inside(path, folder)])
        try:
            self._overlay(folder, target)
        except OSError:
            if inner_mounts:
                self._rebuild(folder)
            else:
                _bind_read_only(folder, target)
            return
        for path in inner_mounts:
            self._show_entry(path)

    def _rebuild(self, folder: str) -> None:
        try:
            paths = [os.path.join(folder, name) for name in os.listdir(folder)]
        except OSError:
            # Some systems let a user pass through /home but not list it.
            known = [path for path in [*self.mounts, *self.own_folders] if _is_inside(path, folder)]
            paths = list({os.path.join(folder, os.path.relpath(p, folder).split("/")[0]) for p in known})
        for path in paths:
            with suppress(OSError):
                _make_stand_in(path, self.root + path)
                self._show_entry(path)

    def _show_entry(self, path: str) -> None:
        # What cannot be shown is left out, as it could not be read before either.
        with suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                self.show(path)
            elif stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_COPY:
                self._show_copy(path, status)
            elif not stat.S_ISLNK(status.st_mode):
                _bind_read_only(path, self.root + path)

    def _show_copy(self, path: str, status: os.stat_result) -> None:
        with open(path, "rb") as original, open(self.root + path, "wb") as copy:
            copy.write(original.read())
        os.chmod(self.root + path, stat.S_IMODE(status.st_mode))
        os.utime(self.root + path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _new_layer(self) -> str:
        self.layer_count += 1
        layer = f"{self.layers}/{self.layer_count}"
        os.mkdir(layer)
        return layer

    def _overlay(self, folder: str, target: str) -> None:
        upper, work = self._new_layer(), self._new_layer()
        os.chmod(upper, stat.S_IMODE(os.stat(folder).st_mode) | stat.S_IRWXU)
        # An overlay cannot copy another user's folder, so the way to the user's own is made beforehand.
        for path in self.own_folders:
            if os.getuid() and _is_inside(path, folder):
                os.makedirs(os.path.join(upper, os.path.relpath(path, folder)), exist_ok=True)
        lower, upper, work = (re.sub(r"([\\,:])", r"\\\1", path) for path in (folder, upper, work))
        layers = f"lowerdir={lower},upperdir={upper},workdir={work}"
        _mount("overlay", target, "overlay", options=layers + self.extra_options)


def _make_stand_in(path: str, target: str) -> None:
    """A link as it is, or an empty folder or file to mount on."""
    if os.path.islink(path):
        os.symlink(os.readlink(path), target)
    elif os.path.isdir(path):
        os.mkdir(target)
    else:
        os.close(os.open(target, os.O_CREAT | os.O_WRONLY, 0o600))


def _bind_read_only(path: str, target: str) -> None:
    # A mount may not lose the restrictions that it came with.
    restrictions = os.statvfs(path).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    _mount(path, target, flags=_BIND)
    try:
        _mount("none", target, flags=_REMOUNT | _BIND | _READ_ONLY | restrictions)
    except OSError as error:
        if _libc.umount2(os.fsencode(target), 0):
            raise RuntimeError(f"{path} would stay writable") from error
        raise


def _mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    paths = (os.fsencode(source), os.fsencode(target))
    _checked(_libc.mount(*paths, kind.encode(), ctypes.c_ulong(flags), os.fsencode(options)), target)


def _checked(status: int, subject: str) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), subject)


def _drop_capabilities() -> None:
    """Leaves an ordinary user with the rights that they had outside."""
    _libc.prctl(*_CLEAR_AMBIENT_CAPABILITIES)
    header, empty_sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    _checked(_libc.capset(header, empty_sets), "dropping capabilities")


def _mount_points() -> set[str]:
    with open("/proc/self/mountinfo", "rb") as table:
        escaped = [line.split(b" ")[4] for line in table]
    # Spaces and the like are written as a backslash and three octal digits.
    return {os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), p)) for p in escaped}


def _sockets() -> set[str]:
    """The Unix sockets that programs listen on. A container's table lacks those that were mounted in."""
    with suppress(OSError), open("/proc/net/unix", "rb") as table:
        rows = [os.fsdecode(line).rstrip("\n").split(None, 7) for line in table]
        named = {os.path.realpath(row[7]) for row in rows if len(row) == 8 and row[7].startswith("/")}
        return set(filter(_is_socket, named))
    return set()


def _is_socket(path: str) -> bool:
    with suppress(OSError):
        return stat.S_ISSOCK(os.stat(path).st_mode)
    return False


def _is_inside(path: str, folder: str) -> bool:
    return path != folder and path.startswith(folder.rstrip("/") + "/")


def _outermost(paths: list[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(paths):
        if not any(_is_inside(path, outer) for outer in kept):
            kept.append(path)
    return kept
