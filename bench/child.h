/* Child processes, each given an argv and never a shell. */
#pragma once

#include <glib.h>

/* The path of a program that is installed beside this one, to be freed. */
char *hk_child_beside(const char *name);
/* The path of a program, or of its newest copy with a version after its name, as Debian has LLVM's; or
 * nullptr.
 */
char *hk_child_find(const char *name);
/* Runs a user's command on this terminal, and waits for it through Ctrl-C. Returns whether it started; the
 * error also says if it failed. */
bool hk_child_run(char **argv, char **environment, bool prints_to_stderr, GError **error);
/* What the program prints, to be freed. nullptr if it fails, with the last line of its stderr as the error.
 * With `shares_stderr` it has said why itself, and the error's message is empty. */
char *hk_child_output(const char *const *argv, bool shares_stderr, GError **error);
