/* Reports a crash inside LMDB as the damage that has caused it. */
#include <signal.h>
#include <unistd.h>

#include "platform/file.h"
#include "storage/store_private.h"

static const char *volatile guarded_folder;

static void report_crash(int number)
{
    if (!guarded_folder) {
        (void)raise(number);
        return;
    }
    (void)(file_write_all(STDERR_FILENO, STR("error: the state in ")) &&
           file_write_all(STDERR_FILENO, str_of(guarded_folder)) &&
           file_write_all(STDERR_FILENO,
                          STR(" is damaged [state.damaged]\n  " STORE_DAMAGE_HINT "\n")));
    _exit(1);
}

const char *store_guard(const char *folder)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    static bool installed;
    for (size_t i = 0; i < COUNT(crashes) && !installed; i++)
        (void)sigaction(
            crashes[i],
            &(struct sigaction){.sa_handler = report_crash, .sa_flags = (int)SA_RESETHAND}, NULL);
    installed = true;
    const char *outer = guarded_folder;
    guarded_folder = folder;
    return outer;
}

void store_unguard(const char **outer)
{
    guarded_folder = *outer;
}
