# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Unpacks Debian packages without installing them. A private apt state reaches
# suites that the machine does not use, and needs no root.

# Where the 6.1 and 6.12 kernels are, the newest source, and a QEMU for Debian 12.
STOCK_SUITE=bookworm
NEWEST_SUITE=trixie-backports
QEMU_SUITE=bookworm-backports

archive_apt() {
	local state=$CACHE/apt tool=$1

	shift
	"$tool" -qq -o Dir::Etc::SourceList="$state/sources.list" \
		-o Dir::Etc::SourceParts=/dev/null -o Dir::State::Lists="$state/lists" \
		-o Dir::State::status=/dev/null -o Dir::Cache="$state" \
		-o APT::Architecture=amd64 -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

# The address from which this machine gets its own release, plus SUFFIX.
archive_mirror() {
	local suite

	is_debian || die "set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR to the addresses of mirrors"
	suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)$1
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		"Release: $suite" 'Component: main' | grep -m1 . ||
		die "apt has no source for $suite; set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR"
}

# Exact versions vanish from the mirrors, so lists are renewed after an hour, or a change here.
archive_update() (
	local list=$CACHE/apt/sources.list main security
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	lock_cache apt
	mkdir -p "$CACHE/apt/lists/partial"
	[[ $(find "$CACHE/apt" -maxdepth 1 -name updated -mmin -60 -newer "${BASH_SOURCE[0]}") ]] &&
		return
	main=${DEBIAN_MIRROR:-$(archive_mirror '')}
	security=${DEBIAN_SECURITY_MIRROR:-$(archive_mirror -security)}
	cat >"$list" <<-END
		deb $key $main $STOCK_SUITE main
		deb $key $security $STOCK_SUITE-security main
		deb $key $main $NEWEST_SUITE main
	END
	if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
		echo "deb $key $main $QEMU_SUITE main" >>"$list"
	fi
	progress UPDATE "Debian's lists of packages"
	archive_apt apt-get update --error-on=any >&2
	touch "$CACHE/apt/updated"
)

# The dependencies of PACKAGE whose names match PATTERN.
archive_depends() {
	archive_apt apt-cache depends "$1" | sed -n 's/^ *Depends: //p' | grep -E -- "$2"
}

archive_newest_source() {
	archive_apt apt-cache pkgnames linux-source- | grep -E -- '-[0-9.]+$' | sort -V | tail -1
}

# archive_unpack DIR PACKAGE...
archive_unpack() (
	local deb

	mkdir -p "$1"
	cd "$1" || exit
	shift
	progress FETCH "$*"
	archive_apt apt-get download "$@" >&2
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
)
