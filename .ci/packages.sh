# shellcheck shell=bash
# Installs packages from conda-forge and Debian, for the scripts in this folder.

cache=${XDG_CACHE_HOME:-$HOME/.cache}

# Installs the package $2 in the folder $1, unless its program $3 already runs there.
install_conda() {
    if ! "${@:3}" >/dev/null 2>&1; then
        rm -rf "$1"
        micromamba create -q -y -p "$1" -c conda-forge "$2"
    fi
}

java_home() {
    if [[ $1 == 8 ]]; then echo "$cache/jvmti-jdks/8"; else echo "$cache/jvmti-jdks/$1/lib/jvm"; fi
}

install_jdk() {
    install_conda "$cache/jvmti-jdks/$1" "openjdk=$1" "$(java_home "$1")/bin/javac" -version
}

# Installs those of these packages that are missing. Two calls at once take turns.
install_debian() {
    local package missing=() apt=(flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        if ((EUID != 0)); then apt=(sudo -n "${apt[@]}"); fi
        "${apt[@]}" update
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
    fi
}
