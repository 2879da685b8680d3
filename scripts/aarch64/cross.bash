# Sourced from the repository's root by the scripts that build for aarch64 on another Debian machine.
# Debian's arm64 packages are only unpacked, so that the machine stays as it is. MB_DOWNLOADS names
# another folder for them, which several checkouts can share.
build=build/aarch64
downloads=${MB_DOWNLOADS:-$PWD/$build}
sysroot=$downloads/sysroot
libraries=$sysroot/lib/aarch64-linux-gnu:$sysroot/usr/lib/aarch64-linux-gnu

# apt_for ARCHITECTURE PROGRAM ARGUMENT...: apt-get or apt-cache, with a state of its own.
apt_for() {
    local state=$downloads/apt-$1
    local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
        -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$state" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state/cache")
    if [[ ! -d $state ]]; then
        mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
        touch "$state/status"
        # A source that is of no use here may fail; a missing package fails the next step.
        apt-get "${options[@]}" update >&2 || true
    fi
    "$2" "${options[@]}" "${@:3}"
}

# unpack ARCHITECTURE FOLDER PACKAGE...: with their dependencies, unless that has been done.
unpack() {
    local deb link target
    ! grep -qsxF "${*:3}" "$2/.packages" || return 0
    rm -rf "$downloads/apt-$1" "$2.new"
    mkdir -p "$2.new"
    apt_for "$1" apt-get install -y --download-only --no-install-recommends "${@:3}"
    for deb in "$downloads/apt-$1"/cache/archives/*.deb; do
        dpkg-deb -x "$deb" "$2.new"
    done
    # Absolute links would lead out of the folder.
    find "$2.new" -type l -lname '/*' -printf '%p\0%l\0' |
        while IFS= read -r -d '' link && IFS= read -r -d '' target; do
            ln -sfn "$2$target" "$link"
        done
    [[ -e $2.new/lib ]] || ln -s usr/lib "$2.new/lib"
    echo "${*:3}" >"$2.new/.packages"
    rm -rf "$2" "$downloads/apt-$1"
    mv "$2.new" "$2"
}

# The libraries of scripts/packages, and the programs that a guest's tests are written with.
unpack_sysroot() {
    local packages
    if ! command -v aarch64-linux-gnu-gcc >/dev/null; then
        echo "${0##*/}: needs a cross compiler: apt-get install gcc-aarch64-linux-gnu" >&2
        exit 2
    fi
    mapfile -t packages < <(awk '$1 ~ /build|^test/ && $3 ~ /-(dev|headers)$/ { print $3 }' scripts/packages | sort -u)
    unpack arm64 "$sysroot" "${packages[@]}" busybox jq linux-perf
}

# cross_make TARGET...
cross_make() {
    # The programs find their loader and libraries by path, whatever environment a test gives them.
    local link=--dynamic-linker=$sysroot/lib/ld-linux-aarch64.so.1,--disable-new-dtags,-rpath=$libraries
    PKG_CONFIG_SYSROOT_DIR=$sysroot \
        PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig \
        make -s -j"$(nproc)" BUILD=$build WERROR=1 AR=aarch64-linux-gnu-ar \
        CC="aarch64-linux-gnu-gcc --sysroot=$sysroot -Wl,$link,-rpath-link=$libraries" "$@"
}
