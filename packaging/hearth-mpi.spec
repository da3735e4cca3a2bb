# `make rpm` defines hearth_version. Like Fedora's own MPIs, Hearth has a private prefix and is
# chosen with `module load`.
%global home %{_libdir}/hearth-mpi
%global debug_package %{nil}
# The drop-in libraries must not satisfy a package that asks for Open MPI's or MPICH's.
%global __provides_exclude_from ^%{home}/
%global __requires_exclude ^lib(mpi|hearth)

Name:           hearth-mpi
Version:        %{hearth_version}
Release:        1%{?dist}
Summary:        MPI 5.0 for one many-core Linux machine
License:        Unspecified
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc gcc-c++ gcc-gfortran make pkgconf-pkg-config hwloc-devel numactl-devel liburing-devel
BuildRequires:  elfutils-devel jansson-devel valgrind-devel
%if 0%{?el8}
BuildRequires:  python39
%else
BuildRequires:  python3
%endif
# The library loads these when it needs them, so rpm does not see them.
Requires:       hwloc-libs numactl-libs liburing
Requires:       gcc environment(modules)
Recommends:     gcc-c++ gcc-gfortran

%description
Hearth is a shared-memory MPI with the standard ABI, and with those of MPICH
and Open MPI. This package has its libraries, headers, Fortran modules,
compiler wrappers and launcher.

%prep
%setup -q

%build
%make_build

%install
make install-strip DESTDIR=%{buildroot} PREFIX=%{home}
mkdir -p %{buildroot}%{_bindir} %{buildroot}%{_datadir}/modulefiles/hearth-mpi
ln -sr %{buildroot}%{home}/bin/hearth %{buildroot}%{_bindir}
for file in %{buildroot}%{home}/share/hearth/modulefiles/hearth-mpi/*; do
    sed 's|^set top .*|set top %{home}|' "$file" >%{buildroot}%{_datadir}/modulefiles/hearth-mpi/"${file##*/}"
done

%files
%{home}
%{_bindir}/hearth
%{_datadir}/modulefiles/hearth-mpi
