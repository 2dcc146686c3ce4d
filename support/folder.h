/* Temporary folders. */
#pragma once

/* Removes a folder with all that it holds. Links are removed, not followed. */
void hk_folder_remove(const char *path);
