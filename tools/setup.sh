# shellcheck shell=bash
# The set-up that tools/demo and tools/check share. They source this file.

BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkgconf libdw-dev libelf-dev zlib1g-dev
    libiberty-dev libjansson-dev libpfm4-dev libsmartcols-dev libyaml-dev libopen-trace-format2-dev
    binutils)

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=120 -o Acquire::Retries=3 "$@"
}

name_packages_elsewhere() {
    cat >&2 <<END
This is not Debian, so nothing is installed for you. Building rankprof needs:
  Fedora, RHEL: gcc meson ninja-build pkgconf elfutils-devel zlib-devel binutils-devel
                jansson-devel libpfm-devel libsmartcols-devel libyaml-devel
                (on RHEL, enable the CRB repository)
  SUSE:         gcc meson ninja pkg-config libdw-devel libelf-devel zlib-devel binutils-devel
                libjansson-devel libpfm-devel libsmartcols-devel libyaml-devel
  Optional:     libotf2 2.0 or later for --export otf2, as from a module with otf2-config
END
    (($# == 0)) || echo "This script also needs what Debian calls: $*" | fold -s -w 100 >&2
}

# Installs what is missing of the build's packages and the given ones. Where it cannot, it names
# them and returns all the same: on a cluster they may come from modules or a home directory.
install_packages() {
    if [[ ! -e /etc/debian_version ]]; then
        name_packages_elsewhere "$@"
        return
    fi

    local package missing=()
    for package in "${BUILD_PACKAGES[@]}" "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID == 0)) || command -v sudo >/dev/null; then
        echo "Installing ${missing[*]}"
        # One broken source fails the update, although the others may have all that is needed.
        apt_get update || true
        apt_get install --yes --no-install-recommends "${missing[@]}" >/dev/null && return
    fi
    echo "Going on without these packages. If that fails, have root run:" >&2
    echo "  apt-get install ${missing[*]}" >&2
}
