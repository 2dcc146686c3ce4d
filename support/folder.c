#include "support/folder.h"

#include "support/error.h"

#include <ftw.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A child may still be writing into a folder as it is removed. */
enum { OPEN_FOLDERS = 16, MOST_TRIES = 100 };

static GMutex lock;
static GPtrArray *folders;
static sem_t alarm_bell;
static volatile sig_atomic_t caught;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    (void)remove(path);
    return 0;
}

static void remove_folder(const char *path)
{
    for (int i = 0; i < MOST_TRIES && g_file_test(path, G_FILE_TEST_EXISTS); i++)
        (void)nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void on_signal(int number)
{
    caught = number;
    sem_post(&alarm_bell);
}

/* The lock is never given back, so no folder is made after. */
static void *clean_up(void *)
{
    while (sem_wait(&alarm_bell) != 0)
        continue;
    g_mutex_lock(&lock);
    for (guint i = 0; i < folders->len; i++)
        remove_folder(folders->pdata[i]);
    (void)raise(caught);
    return nullptr;
}

/* A signal that is ignored, as under nohup, stays so. */
static void watch_signals()
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    folders = g_ptr_array_new();
    sem_init(&alarm_bell, 0, 0);
    g_thread_unref(g_thread_new("signals", clean_up, nullptr));
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction before;
        if (sigaction(signals[i], nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(
                signals[i],
                &(struct sigaction){.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND | SA_RESTART},
                nullptr);
    }
}

char *hk_folder_new(GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autoptr(GError) cause = nullptr;
    if (!folders)
        watch_signals();
    g_autofree char *made = g_dir_make_tmp("habakkuk-XXXXXX", &cause);
    char *path = made ? realpath(made, nullptr) : nullptr;
    if (path)
        g_ptr_array_add(folders, path);
    else
        hk_fail(error, "habakkuk", "%s; set TMPDIR to a folder that you may write to",
                cause ? cause->message : "the temporary folder is gone");
    return path;
}

void hk_folder_free(char *path)
{
    remove_folder(path);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_ptr_array_remove(folders, path);
    free(path);
}

void hk_folder_obey_signal()
{
    while (caught)
        pause();
}
