#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each spawned worker takes minutes to import PyTorch.
PATIENCE=600 exec "${0%/*}/python_test.sh" torch_cases.py
