/* Says what a crash inside the store means. */
#include <signal.h>
#include <unistd.h>

#include "platform/os/file.h"
#include "storage/store_private.h"

static volatile struct store_guard current;

static void report(bool damaged)
{
    const char *lead =
        damaged ? "error: the state in " : "error: Siphon crashed over the state in ";
    const char *rest = damaged ? " is damaged [state.damaged]\n  " STORE_DAMAGE_HINT "\n"
                               : " [state.crashed]\n  Run `siphon state verify`. If that finds no "
                                 "damage, nothing is lost: try again, and report the crash.\n";
    (void)(file_write_all(STDERR_FILENO, str_of(lead)) &&
           file_write_all(STDERR_FILENO, str_of(current.folder)) &&
           file_write_all(STDERR_FILENO, str_of(rest)));
    _exit(1);
}

/* A signal that a process has sent, as abort does, says nothing of the state. SIGBUS from the
 * kernel is for a page that the file lacks. */
static void on_crash(int number, siginfo_t *about, void *context)
{
    (void)context;
    if (current.folder)
        report(about->si_code > 0 && (current.checking || number == SIGBUS));
    (void)raise(number);
}

void store_guard_assertion(MDB_env *env, const char *message)
{
    (void)env, (void)message;
    if (current.folder)
        report(true);
}

struct store_guard store_guard(const char *folder, bool checking)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    static bool installed;
    const struct sigaction action = {.sa_sigaction = on_crash,
                                     .sa_flags = (int)(SA_RESETHAND | SA_SIGINFO)};
    for (size_t i = 0; i < COUNT(crashes) && !installed; i++)
        (void)sigaction(crashes[i], &action, NULL);
    installed = true;
    struct store_guard outer = current;
    current = (struct store_guard){folder, checking || outer.checking};
    return outer;
}

void store_unguard(const struct store_guard *outer)
{
    current = *outer;
}
