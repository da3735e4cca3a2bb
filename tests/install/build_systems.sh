# CMake, Meson, pkg-config and a bare -lmpi find a prefix that was installed and then moved.
. "$SOURCE/tests/install/install.bash"
for tool in cmake meson ninja; do
    command -v $tool >/dev/null || skip "$tool is not installed"
done

project=$SOURCE/tests/install/project
prefix=$PWD/moved\ here
make_built install PREFIX="$PWD/first"
mv first "$prefix"
PATH=$prefix/bin:${PATH#"$BUILD/bin:"}

languages=(c cxx) fortran=false
if has_fortran; then
    languages+=(fortran) fortran=true
    FC=$(mpifort --showme:command)
    export FC
fi

all_run() {
    for language in "${languages[@]}"; do
        runs_from "$prefix" "$1/sum_$language"
    done
}

expect 0 cmake -S "$project" -B cmake -DWITH_FORTRAN=$fortran
expect 0 cmake --build cmake
contains cmake/CMakeCache.txt "^MPIEXEC_EXECUTABLE:FILEPATH=$prefix/bin/mpiexec"
all_run cmake

# Once through the wrappers, with no pkg-config file in sight, and once through pkg-config.
expect 0 env PKG_CONFIG_LIBDIR=/nowhere meson setup meson "$project" -Dwith_fortran=$fortran
expect 0 ninja -C meson
all_run meson

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
expect 0 meson setup --reconfigure --wipe meson "$project"
expect 0 ninja -C meson
all_run meson

# with_pkg_config MODULE COMPILER SOURCE
with_pkg_config() {
    local flags
    # shellcheck disable=SC2162 # pkg-config escapes spaces
    read -a flags < <(pkg-config --cflags --libs "$1")
    expect 0 "$2" "$project/$3" "${flags[@]}" -o sum
    runs_from "$prefix" ./sum
}

with_pkg_config hearth cc sum.c
with_pkg_config mpi cc sum.c
with_pkg_config mpi-cxx c++ sum.cpp
if $fortran; then with_pkg_config mpi-fort "$FC" sum.f90; fi

expect 0 cc "$project/sum.c" -I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lmpi -o sum
runs_from "$prefix" ./sum
