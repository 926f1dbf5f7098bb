# Runs a command in a throwaway copy of an image, from inside an ordinary container.
#
# The copy is an overlay whose changes go to a memory disk of limited size, with a loopback and shared
# memory of its own. It is made in a user namespace, so the container needs no added capability, and the
# container's limits and system-call filter still apply. The kernel drops it when its last process ends.
#
# It is Perl because every Debian and Ubuntu image has that, while many lack `mount` and `unshare`.
use strict;

my ($stage, $megabytes, $machine, @command) = @ARGV;
my %numbers = (
    x86_64  => { unshare => 272, mount => 165, umount => 166, pivot_root => 155, prctl => 157 },
    aarch64 => { unshare => 97,  mount => 40,  umount => 39,  pivot_root => 41,  prctl => 167 },
);
my ($NEW_USERS, $NEW_MOUNTS, $NEW_IPC, $NEW_NETWORK) = (0x10000000, 0x20000, 0x8000000, 0x40000000);
my ($BIND, $RECURSIVE, $PRIVATE, $DETACH, $DROP_CAPABILITY) = (0x1000, 0x4000, 0x40000, 2, 24);
my ($INET, $DATAGRAM, $SET_INTERFACE_FLAGS, $UP) = (2, 2, 0x8914, 1);

sub call {
    my ($name, @arguments) = @_;
    my $number = $numbers{$machine}{$name} or die "unknown machine $machine\n";
    syscall($number, @arguments) == 0 or die "$name @arguments: $!\n";
}

sub text_of {
    open(my $file, "<", $_[0]) or return "";
    local $/;
    return <$file>;
}

sub write_text {
    open(my $file, ">", $_[0]) or return 0;
    return defined syswrite($file, $_[1]);
}

my ($allowed) = text_of("/proc/self/status") =~ /^CapBnd:\s*(\w+)/m;
pipe(my $unshared, my $say_unshared);
pipe(my $mapped, my $say_mapped);
my $child = fork() // die "fork: $!\n";
if ($child) {
    close($say_unshared);
    <$unshared>;
    # Each of the container's users is itself in the copy.
    for my $map (qw(uid_map gid_map)) {
        my $ranges = text_of("/proc/self/$map") =~ s/^ *(\d+) +\d+/$1 $1/mgr;
        write_text("/proc/$child/$map", $ranges) or kill("KILL", $child);
    }
    close($say_mapped);
    waitpid($child, 0);
    exit($? ? 1 : 0);
}
close($say_mapped);
call("unshare", $NEW_USERS | $NEW_MOUNTS | $NEW_IPC | $NEW_NETWORK);
close($say_unshared);
<$mapped>;

my ($disk, $root) = ("$stage/disk", "$stage/disk/root");
call("mount", "none", "/", 0, $RECURSIVE | $PRIVATE, 0);
call("mount", "tmpfs", $disk, "tmpfs", 0, "size=${megabytes}m,mode=755");
mkdir("$disk/$_") for qw(upper work root);
call("mount", "overlay", $root, "overlay", 0, "lowerdir=$stage/image,upperdir=$disk/upper,workdir=$disk/work,userxattr");
call("mount", "/$_", "$root/$_", 0, $BIND | $RECURSIVE, 0) for qw(proc sys);

call("mount", "tmpfs", "$root/dev", "tmpfs", 0, "size=64m,mode=755");
for my $device (qw(null zero full random urandom tty)) {
    write_text("$root/dev/$device", "");
    call("mount", "/dev/$device", "$root/dev/$device", 0, $BIND, 0);
}
mkdir("$root/dev/$_") for qw(pts shm);
chmod(01777, "$root/dev/shm");
call("mount", "devpts", "$root/dev/pts", "devpts", 0, "newinstance,ptmxmode=0666,mode=0620");
my %links = (fd => "/proc/self/fd", stdin => "fd/0", stdout => "fd/1", stderr => "fd/2", ptmx => "pts/ptmx");
symlink($links{$_}, "$root/dev/$_") for keys %links;

socket(my $socket, $INET, $DATAGRAM, 0) or die "socket: $!\n";
my $loopback = pack("a16 s x22", "lo", $UP);
ioctl($socket, $SET_INTERFACE_FLAGS, $loopback) or die "loopback: $!\n";

# The container program mounts these, so the image does not have them.
my %mounted = map { $_ => text_of($_) } qw(/etc/hosts /etc/hostname);
chdir($root) or die "chdir: $!\n";
call("pivot_root", ".", ".");
call("umount", ".", $DETACH);
chdir("/");
write_text($_, $mounted{$_}) for keys %mounted;

# A new user namespace grants every capability. The command gets only those that the container has.
for my $capability (0 .. text_of("/proc/sys/kernel/cap_last_cap")) {
    call("prctl", $DROP_CAPABILITY, $capability + 0, 0, 0, 0) unless hex($allowed) >> $capability & 1;
}
exec(@command) or die "exec: $!\n";
