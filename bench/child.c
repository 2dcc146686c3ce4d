#include "bench/child.h"

#include "support/error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NEWEST_VERSION = 40, OLDEST_VERSION = 15 };

char *hk_child_beside(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr),
                    *folder = g_path_get_dirname(self ? self : "");
    return g_build_filename(folder, name, nullptr);
}

char *hk_child_find(const char *name)
{
    for (int version = NEWEST_VERSION; version >= OLDEST_VERSION; version--) {
        g_autofree char *versioned = g_strdup_printf("%s-%d", name, version);
        char *path = g_find_program_in_path(versioned);
        if (path)
            return path;
    }
    return g_find_program_in_path(name);
}

static volatile sig_atomic_t running;

/* The terminal sends Ctrl-C to the child too; a signal that is for this process alone is passed on. */
static void pass_on(int signal)
{
    if (signal != SIGINT && running > 0)
        kill(running, signal);
}

bool hk_child_run(char **argv, char **environment, bool prints_to_stderr, GError **error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before[G_N_ELEMENTS(signals)];
    g_autoptr(GError) cause = nullptr;
    GPid child;
    int status = 0;
    if (!g_spawn_async_with_fds(nullptr, argv, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                    G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                                nullptr, nullptr, &child, -1, prints_to_stderr ? STDERR_FILENO : -1, -1,
                                &cause))
        return hk_fail(error, argv[0], "%s; check its name and its permissions", cause->message);
    running = child;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = pass_on}, &before[i]);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    running = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &before[i], nullptr);
    if (!g_spawn_check_wait_status(status, &cause))
        hk_fail(error, argv[0], "%s; what it did until then is reported", cause->message);
    return true;
}

char *hk_child_output(const char *const *argv, bool shares_stderr, GError **error)
{
    g_autofree char *output = nullptr, *said = nullptr;
    g_autoptr(GError) cause = nullptr;
    int status = 0;
    bool has_run = g_spawn_sync(nullptr, (char **)argv, nullptr, G_SPAWN_DEFAULT, nullptr, nullptr, &output,
                                shares_stderr ? nullptr : &said, &status, &cause);
    if (has_run && g_spawn_check_wait_status(status, &cause))
        return g_steal_pointer(&output);
    const char *last = said && strrchr(g_strchomp(said), '\n') ? strrchr(said, '\n') + 1 : said;
    if (shares_stderr && cause->domain == G_SPAWN_EXIT_ERROR)
        g_set_error_literal(error, hk_error_domain(), 0, "");
    else
        hk_fail(error, argv[0], "%s; check that it is installed whole",
                last && *last ? last : cause->message);
    return nullptr;
}
