#include "support/source.h"

#include "support/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

char *hk_source_read(const char *path, size_t *size_bytes, GError **error)
{
    GStatBuf status;
    g_autoptr(GError) cause = nullptr;
    char *text = nullptr;
    if (g_stat(path, &status) != 0 || g_access(path, R_OK) != 0)
        hk_fail(error, path, "cannot read it (%s); check the path", g_strerror(errno));
    else if (status.st_size > HK_LARGEST_SOURCE_BYTES || S_ISCHR(status.st_mode))
        hk_fail(error, path, "it is larger than the limit of %d MiB; split it",
                HK_LARGEST_SOURCE_BYTES >> 20);
    else if (!g_file_get_contents(path, &text, size_bytes, &cause))
        hk_fail(error, path, "%s; name a source file", cause->message);
    else if (memchr(text, '\0', *size_bytes))
        hk_fail(error, path, "it is binary or UTF-16; save source files as UTF-8");
    else
        return text;
    g_free(text);
    return nullptr;
}
