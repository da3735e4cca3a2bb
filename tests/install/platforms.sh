# The build suits the machine: RHEL 8's packages, an old Python, and an architecture that the drop-in does not know.
. "$SOURCE/tests/script.bash"

# A machine with dnf alone and nothing installed.
mkdir rhel
for tool in bash env awk; do ln -s "$(command -v $tool)" rhel/; done
printf '#!/bin/sh\nexit 1\n' >rhel/rpm
printf '#!/bin/sh\nexec "$@"\n' >rhel/sudo
cat >rhel/dnf <<'END'
#!/bin/sh
case $* in
*repolist*) printf '%s  Some name\n' 'repo id' $DISABLED ;;
*) echo "$@" ;;
esac
END
chmod +x rhel/{rpm,sudo,dnf}

# enables REPOSITORY OTHER...: of these disabled repositories.
enables() {
    expect 0 env PATH="$PWD/rhel" DISABLED="$*" "$SOURCE/tools/install-packages" --apt other --dnf liburing-devel
    contains out "^install -y --enablerepo=$1 liburing-devel$"
}
enables crb crb-debuginfo crb-source devel
enables powertools powertools-source
enables codeready-builder-for-rhel-9-x86_64-rpms codeready-builder-for-rhel-9-x86_64-{debug,source,eus}-rpms
expect 0 env PATH="$PWD/rhel" DISABLED= "$SOURCE/tools/install-packages" --dnf liburing-devel
contains out '^install -y liburing-devel$'

dry_run=(env -u PYTHON -u DROP_IN make -C "$SOURCE" --dry-run BUILD="$PWD/made")
echo 'PLATFORM_ID="platform:el8"' >os-release
expect 0 "${dry_run[@]}" OS_RELEASE="$PWD/os-release" deps "$PWD/made/include/mpi.h"
contains out '--dnf .* python39'
contains out 'python3.9 -m tools.generator'

expect failure make -C "$SOURCE" BUILD="$PWD/made" PYTHON=false "$PWD/made/include/mpi.h"
contains err 'Python 3.9 or later'

for machine in x86_64-linux-gnu powerpc64le-linux-gnu; do
    printf '#!/bin/sh\necho %s\n' $machine >compiler
    chmod +x compiler
    expect 0 "${dry_run[@]}" CC="$PWD/compiler"
    mv out "${machine%%-*}"
done
contains x86_64 libredirect.so
lacks x86_64 'drop-in libraries are left out' "the drop-in is said to be left out"
contains powerpc64le 'drop-in libraries are left out.*powerpc64le'
lacks powerpc64le 'libredirect|libmpi.so.12' "the drop-in is built for an unknown architecture"
