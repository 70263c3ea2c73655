# SPDX-License-Identifier: GPL-2.0-only
"""The parts of run.py: one module for each comparison, and what they share."""
