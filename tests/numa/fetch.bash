#!/usr/bin/env bash
# usage: fetch.bash PACKAGE PATTERN FILE
# Copies one file out of a Debian package, which is downloaded but not installed.
set -euo pipefail
package=$1 pattern=$2 file=$3

# The kernel's package only names that of its current version.
versioned=$(apt-cache depends "$package" 2>/dev/null | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p') || true
folder=$(mktemp -d "$file.XXXXXX")
trap 'rm -rf "$folder"' EXIT
if ! (cd "$folder" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${versioned:-$package}"); then
    echo "Cannot download Debian's $package. Run 'apt-get update', or put such a file at $file." >&2
    exit 1
fi
dpkg-deb --fsys-tarfile "$folder"/*.deb | tar -xO --wildcards "$pattern" >"$file"
chmod +x "$file"
