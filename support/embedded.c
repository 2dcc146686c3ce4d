#include "support/embedded.h"

#include <string.h>

const char *hk_embedded_text(const char *path)
{
    for (const HkEmbedded *file = hk_embedded; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file->text;
    return nullptr;
}
