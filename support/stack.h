/* A stack deep enough for the longest expression that the front ends accept. */
#pragma once

#include <glib.h>

/* Runs `work` on a thread with a large stack and waits for it. Call it before any other thread starts: it
 * sets the variable that keeps libclang from moving the parse to a small stack of its own. */
bool hk_run_on_large_stack(void *(*work)(void *), void *data, GError **error);
