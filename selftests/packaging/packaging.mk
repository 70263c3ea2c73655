# SPDX-License-Identifier: GPL-2.0-only
# What "make install" delivers. The Debian packages take longer, so "make deb-test" tries those.

HOST_TESTS += selftests/packaging/install_test.sh

selftests/packaging/install_test.sh: | installables
