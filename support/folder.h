/* Temporary folders, which Ctrl-C and its kin remove before they end the program. */
#pragma once

#include <glib.h>

/* Its path, with links resolved, to be given to hk_folder_free; or nullptr. */
char *hk_folder_new(GError **error);
/* Removes it with all that it holds. Links are removed, not followed. */
void hk_folder_free(char *path);
/* Does not return if a signal has come, so that the program ends by that and not by what it broke off. */
void hk_folder_obey_signal();
