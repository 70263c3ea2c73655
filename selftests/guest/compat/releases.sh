# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Reading the list of releases.

# for_each_release FUNCTION: calls FUNCTION VERSION COMMIT FOLDER, where FOLDER has the release's
# source and builds.
for_each_release() {
	local lines line version commit

	mapfile -t lines < <(grep '^[^#]' "${BASH_SOURCE[0]%/*}/releases")
	for line in "${lines[@]}"; do
		read -r version commit <<<"$line"
		"$1" "$version" "$commit" "$BUILD/compat/$commit"
	done
}
