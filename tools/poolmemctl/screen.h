/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_SCREEN_H
#define POOLMEMCTL_SCREEN_H

#include "base.h"

/* Takes over the terminal until the program ends. Returns false if there is none. */
bool screen_open(void);
unsigned int screen_rows(void);

/* Replaces what is shown. Lines that do not fit are cut. */
void screen_draw(const char *text);

/* Returns early on a key or a new size, and false if the user wants to quit. */
bool screen_wait(int ms);

#endif
