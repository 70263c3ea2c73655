# SPDX-License-Identifier: GPL-2.0-only
# Testing the layer check of "make lint".

HOST_TESTS += selftests/host/layers/layers_test.sh
