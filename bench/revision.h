/* A copy of one git revision in a temporary folder. The work tree, the index and the repository stay as they
 * are. */
#pragma once

#include <glib.h>

typedef struct {
    char *top;       /* of the work tree, with links resolved */
    char *folder;    /* the copy of that */
    char *temporary; /* that holds it */
    char *commit;
    GPtrArray *missing; /* char: the files and submodules that git could not supply, from the top */
} HkRevision;

/* From the repository that holds the path `near`, with the submodules that are checked out; or nullptr. */
HkRevision *hk_revision_read(const char *name, const char *near, GError **error);
/* Links in what git ignores in the work tree, such as generated headers. A build in the copy would write
 * through the links, so this is only for reading. */
void hk_revision_borrow_ignored(const HkRevision *revision);
/* Where a path of the work tree lies in the copy; a path outside it is unchanged. To be freed. */
char *hk_revision_path(const HkRevision *revision, const char *path);
/* Removes the copy. */
void hk_revision_free(HkRevision *revision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HkRevision, hk_revision_free)
