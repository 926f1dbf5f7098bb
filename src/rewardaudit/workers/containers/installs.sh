# Read by bash before a task's script. It turns each command that installs from the network into a note.
#
# The noted commands are run once, with the network, into an image of their own (see installs.py). What
# they made in a work folder is kept under $__tools, and is linked back when the script asks for it again.
# Where they could not be run, the image's own Python and pytest stand in.

__note() {
    local IFS=$'\t' made
    echo "$PWD$IFS${VIRTUAL_ENV:-}$IFS$*" >>"$__notes"
    [ -e "$__tools/made" ] || return 0
    while IFS= read -r made; do
        [ -e "$made" ] || ln -s "$__tools/kept$made" "$made" 2>/dev/null || true
    done <"$__tools/made"
}

__apt() {
    shift
    local word packages=() verb=
    for word in "$@"; do
        case $word in
            */*.deb) command apt-get "$@"; return ;;
            -* | *::*) ;;
            *) if [ -z "$verb" ]; then verb=$word; else packages+=("$word"); fi ;;
        esac
    done
    case $verb in
        install) __note apt-get "${packages[@]}" ;;
        update | upgrade) ;;
        *) command apt-get "$@" ;;
    esac
}

# Fails if the command installs from this machine, which needs no network and depends on the agent's work.
__note_packages() {
    local words=() line
    while [ $# -gt 0 ]; do
        case $1 in
            -r | --requirement)
                [ -r "$2" ] || return 1
                while read -r line || [ -n "$line" ]; do
                    line=${line%%#*}
                    line=${line%$'\r'}
                    [ -z "$line" ] || words+=("$line")
                done <"$2"
                shift ;;
            -e | --editable | . | .[/[]* | --no-index | *://localhost* | *://127.* | *.whl | *.tar.gz) return 1 ;;
            /*) [ ${#words[@]} = 0 ] || return 1; words+=("$1") ;;
            *) words+=("$1") ;;
        esac
        shift
    done
    __note "${words[@]}"
}

__note_venv() {
    local word folder=.venv previous=
    __note "$@"
    for word in "${@:2}"; do
        [[ $word = -* || $previous = -p || $previous = --python || $previous = -m ]] || folder=$word
        [ "$previous/$word" != /venv ] || folder=.venv
        previous=$word
    done
    [ ! -e "$folder/bin/activate" ] || return 0
    mkdir -p "$folder/bin"
    echo "export VIRTUAL_ENV='$(cd "$folder" && pwd)'; deactivate() { unset VIRTUAL_ENV; }" >"$folder/bin/activate"
}

# Each of these takes the name that the script called it by, then the arguments.
__pip() {
    [ "${2:-}" = install ] && __note_packages "$@" || command "$@"
}

__python() {
    case "${2:-} ${3:-} ${4:-}" in
        "-m pip install") __note_packages "$@" || command "$@" ;;
        "-m venv "*) __note_venv "$@" ;;
        *) command "$@" ;;
    esac
}

__npm() {
    case " $* " in
        *" install "*"-g "* | *" i -g "*) __note "$@" ;;
        *) command "$@" ;;
    esac
}

__download() {
    [[ "$*" =~ https://astral\.sh/uv/([0-9.]+/)?install\.sh ]] || { command "$@"; return; }
    __note uv-installer "${BASH_REMATCH[0]}"
    mkdir -p "$HOME/.local/bin"
    : >>"$HOME/.local/bin/env"
}

__real_uv() {
    local uv=$__tools/uv
    [ -e "$uv" ] || uv=uv
    UV_OFFLINE=1 UV_NO_SYNC=1 UV_CACHE_DIR=$__tools/cache UV_PYTHON_INSTALL_DIR=$__tools/python command "$uv" "$@"
}

# `uv run` and `uvx` install and run in one step. The note holds the first half.
__uv_run() {
    local verb=($1) options=()
    shift
    while [[ ${1:-} = -* && $1 != -m ]]; do
        case $1 in
            -p | -w | --python | --with | --with-requirements | --from | --index | --index-url | --extra-index-url | \
                --index-strategy | --project | --directory | --extra | --group) options+=("$1"); shift ;;
        esac
        options+=("$1")
        shift
    done
    if [ "${verb[0]}" = run ]; then
        __note uv run "${options[@]}" true
    else
        __note uv tool run "${options[@]}" "$1" --version
    fi
    if [ -e "$__tools/uv" ]; then
        __real_uv "${verb[@]}" "${options[@]}" "$@"
        return
    fi
    case $1 in
        pytest | pytest[@=]*) __pytest pytest "${@:2}" ;;
        -m | *.py) command python3 "$@" ;;
        *) command "$@" ;;
    esac
}

__uv() {
    case "${2:-} ${3:-}" in
        "venv "*) __note_venv uv "${@:2}" ;;
        "pip install") __note_packages uv "${@:2}" || __real_uv "${@:2}" ;;
        "init "* | "add "* | "sync "* | "python install" | "python pin") __note uv "${@:2}" ;;
        "run "*) __uv_run run "${@:3}" ;;
        "tool run") __uv_run "tool run" "${@:4}" ;;
        *) __real_uv "${@:2}" ;;
    esac
}

__uvx() { __uv_run "tool run" "${@:2}"; }

__pytest() {
    local words=()
    shift
    if [ -e "$__tools/complete" ] && type -P pytest >/dev/null; then
        command pytest "$@"
        return
    fi
    while [ $# -gt 0 ]; do
        # The option of a plug-in that only writes a report, and that the image's own pytest may lack.
        case $1 in --ctrf) shift ;; --ctrf=*) ;; *) words+=("$1") ;; esac
        shift
    done
    if type -P pytest >/dev/null; then
        command pytest "${words[@]}"
    else
        command python3 -m pytest "${words[@]}"
    fi
}

__sudo() {
    if [ "$(type -t "${2:-}")" = function ]; then "${@:2}"; else command "$@"; fi
}
