# The files are laid out already, and the binary is stripped.
%global __os_install_post %{nil}
%global _build_id_links none
%global _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%global _binary_payload w6.xzdio
%global _buildhost localhost
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1

Name: siphon-agent
Version: @VERSION@
Release: 1
Summary: Loads files, tables and APIs, and stops when their shape changes
# None has been named for Siphon itself. NOTICES has those of its libraries.
License: LicenseRef-Unspecified
Group: Applications/Databases
Packager: @MAINTAINER@
AutoReqProv: no
OrderWithRequires: /bin/sh coreutils glibc-common shadow-utils systemd
Recommends: ca-certificates tzdata

%description
Siphon reads files, databases and APIs, and writes them to Postgres,
SQL Server or SQLite. A run whose shape has changed is held in an encrypted
outbox until someone has reviewed it.

%install
cp -a %{laid_out}/. %{buildroot}

# In rpm's own Lua, so that the package also installs into a root that has no shell.
%post -p <lua>
if posix.access("/bin/sh", "x") then
    assert(os.execute("/usr/lib/siphon/setup"))
else
    print("There is no shell here. Run /usr/lib/siphon/setup before starting the service.")
end

%preun -p <lua>
if tonumber(arg[2]) == 0 and posix.access("/bin/sh", "x") then
    assert(os.execute("/usr/lib/siphon/setup --remove"))
end

%postun -p <lua>
if posix.access("/run/systemd/system") then
    os.execute("systemctl daemon-reload")
end

%files
%dir /etc/siphon
%config(noreplace) /etc/siphon/*.yaml
/usr/bin/siphon
/usr/lib/siphon
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/siphon
/usr/share/siphon
%doc /usr/share/man/*/*
%dir /usr/share/doc/siphon-agent
%license /usr/share/doc/siphon-agent/*

%changelog
* @DATE@ @MAINTAINER@ - @VERSION@-1
- Version @VERSION@.
