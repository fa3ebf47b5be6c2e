# shellcheck shell=bash disable=SC2154
# Fetches code from Debian's packages, without installing them, and compiles it for each target.

apt_get() {
    apt-get -qq -o "APT::Sandbox::User=$(id -un)" "$@" >&2
}

# Usage: unpack PACKAGE. Its files appear in a folder of that name.
unpack() {
    [ ! -d "$1" ] || return 0
    apt_get download "$1"
    dpkg-deb -x "$1"_*.deb "$1"
}

# Usage: unpack_source PACKAGE [RELEASE]. The same for a source package; all in one folder come from
# one release. The system's own package lists stay as they are.
unpack_source() {
    local private=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt"
        -o "Dir::State::Lists=$PWD/apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
    [ ! -d "$1" ] || return 0
    if [ ! -d apt ]; then
        mkdir -p apt/lists/partial
        # shellcheck disable=SC2016
        apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' \
            "Codename: ${2:-bookworm}" | sort -u >apt/sources.list
        apt_get "${private[@]}" update
    fi
    apt_get "${private[@]}" source --download-only "$1"
    dpkg-source -q --no-check --extract "$1"_*.dsc "$1"
}

# Usage: for_cpus NAME ARGUMENT...
for_cpus() {
    local target
    for target in "${cpus[@]}"; do spawn for_cpu "$target" "$@"; done
}

# Usage: for_gpus NAME ARGUMENT...
for_gpus() {
    local target
    for target in "${gpus[@]}"; do spawn with_rocm "$target" "$@"; done
}
