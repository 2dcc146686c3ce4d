#include "bench/revision.h"

#include "support/error.h"
#include "support/folder.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What git prints, to be freed; nullptr if it fails, with its last words in *said unless that is nullptr. A
 * hook's variables would point it at the user's own index. */
static char *git(const char *folder, const char *index, char **said, const char *const *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-C", folder, "-c", "core.splitIndex=false", "-c",
                            "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "-c",
                            "core.hooksPath=/dev/null", "-c", "core.quotePath=false", nullptr);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder),
                  environment = g_environ_setenv(g_get_environ(), "GIT_LFS_SKIP_SMUDGE", "1", TRUE);
    environment = g_environ_unsetenv(g_environ_unsetenv(environment, "GIT_DIR"), "GIT_WORK_TREE");
    environment = index ? g_environ_setenv(environment, "GIT_INDEX_FILE", index, TRUE)
                        : g_environ_unsetenv(environment, "GIT_INDEX_FILE");
    g_autofree char *output = nullptr, *complaint = nullptr;
    int status = 0;
    if (g_spawn_sync(nullptr, argv, environment, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &output, &complaint,
                     &status, nullptr) &&
        g_spawn_check_wait_status(status, nullptr))
        return g_strchomp(g_steal_pointer(&output));
    if (said)
        *said = complaint ? g_strndup(complaint, strcspn(complaint, "\n")) : g_strdup("git is not installed");
    return nullptr;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* Git quotes a name that holds a control character or a quote, as C does. */
static char *unquoted(char *name)
{
    return name[0] == '"' ? (name[strlen(name) - 1] = '\0', g_strcompress(name + 1)) : g_strdup(name);
}

static bool copy_tree(HkRevision *revision, const char *within, const char *commit);

/* A line is "MODE TYPE OBJECT", a tab, and a path. */
static void check_entry(HkRevision *revision, const char *within, char *line)
{
    g_auto(GStrv) fields = g_strsplit_set(line, " \t", 4);
    if (g_strv_length(fields) < 4)
        return;
    g_autofree char *name = unquoted(fields[3]), *path = g_build_filename(within, name, nullptr),
                    *copy = g_build_filename(revision->folder, path, nullptr),
                    *repository = g_build_filename(revision->top, path, ".git", nullptr);
    GStatBuf status;
    bool is_missing = strcmp(fields[1], "commit") != 0 ? g_lstat(copy, &status) != 0
                                                       : g_file_test(repository, G_FILE_TEST_EXISTS) &&
                                                             !copy_tree(revision, path, fields[2]);
    if (is_missing)
        g_ptr_array_add(revision->missing, g_steal_pointer(&path));
}

/* Through an index of its own, since `git archive` leaves out what is marked export-ignore. */
static bool copy_tree(HkRevision *revision, const char *within, const char *commit)
{
    g_autofree char *from = g_build_filename(revision->top, within, nullptr),
                    *index = g_strconcat(revision->folder, ".index", nullptr),
                    *to = g_build_filename(revision->folder, within, "/", nullptr),
                    *prefix = g_strconcat("--prefix=", to, nullptr);
    (void)g_remove(index);
    g_autofree char *read = git(from, index, nullptr, WORDS("read-tree", "--no-recurse-submodules", commit)),
                    *listing = read ? git(from, nullptr, nullptr, WORDS("ls-tree", "-r", commit)) : nullptr;
    if (!listing)
        return false;
    g_free(git(from, index, nullptr, WORDS("checkout-index", "--all", "--force", prefix)));
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++)
        check_entry(revision, within, *line);
    return true;
}

static bool find_commit(HkRevision *revision, const char *name, const char *near, GError **error)
{
    g_autofree char *folder =
                        g_file_test(near, G_FILE_TEST_IS_DIR) ? g_strdup(near) : g_path_get_dirname(near),
                    *said = nullptr, *wanted = g_strconcat(name, "^{commit}", nullptr);
    if (!(revision->top = git(folder, nullptr, &said, WORDS("rev-parse", "--show-toplevel"))))
        return hk_fail(error, near, "--against needs a git work tree (%s); use --baseline outside one", said);
    revision->commit =
        git(revision->top, nullptr, nullptr, WORDS("rev-parse", "--verify", "--end-of-options", wanted));
    return revision->commit ||
           hk_fail(error, revision->top,
                   "it has no revision %s; check the name, and in a shallow clone fetch it first", name);
}

HkRevision *hk_revision_read(const char *name, const char *near, GError **error)
{
    g_autoptr(HkRevision) revision = g_new0(HkRevision, 1);
    revision->missing = g_ptr_array_new_with_free_func(g_free);
    if (!find_commit(revision, name, near, error))
        return nullptr;
    if (!(revision->temporary = hk_folder_new(error)))
        return nullptr;
    revision->folder = g_build_filename(revision->temporary, "tree", nullptr);
    if (g_mkdir(revision->folder, 0700) == 0 && copy_tree(revision, "", revision->commit))
        return g_steal_pointer(&revision);
    hk_fail(error, revision->top, "cannot copy %s; check the repository, and that TMPDIR can be written to",
            name);
    return nullptr;
}

void hk_revision_borrow_ignored(const HkRevision *revision)
{
    g_autofree char *listing =
        git(revision->top, nullptr, nullptr,
            WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory"));
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = unquoted(*line), *own = g_canonicalize_filename(name, revision->top),
                        *copy = g_canonicalize_filename(name, revision->folder),
                        *parent = g_path_get_dirname(copy), *real = realpath(parent, nullptr);
        /* A parent that is itself a link leads out of the copy. */
        if (g_strcmp0(real, parent) == 0 && symlink(own, copy) != 0)
            continue;
    }
}

/* With links resolved as far as the path exists. */
static char *resolved(const char *whole)
{
    g_autofree char *real = realpath(whole, nullptr), *parent = g_path_get_dirname(whole),
                    *name = g_path_get_basename(whole);
    if (real)
        return g_strdup(real);
    g_autofree char *start = resolved(parent);
    return g_build_filename(start, name, nullptr);
}

char *hk_revision_path(const HkRevision *revision, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, nullptr), *real = resolved(whole);
    size_t length = strlen(revision->top);
    bool is_inside = g_str_has_prefix(real, revision->top) && (real[length] == '/' || !real[length]);
    return is_inside ? g_strconcat(revision->folder, real + length, nullptr) : g_strdup(path);
}

void hk_revision_free(HkRevision *revision)
{
    g_clear_pointer(&revision->temporary, hk_folder_free);
    g_ptr_array_unref(revision->missing);
    g_free(revision->top);
    g_free(revision->folder);
    g_free(revision->commit);
    g_free(revision);
}
