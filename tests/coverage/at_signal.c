/* Home ends its processes with SIGTERM, which would take their counts with them. */
#include <signal.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): gcc's name
void __gcov_dump(void);

static void dump(int number)
{
    __gcov_dump();
    (void)raise(number);
}

__attribute__((constructor)) static void dump_at_signal(void)
{
    (void)sigaction(SIGTERM, &(struct sigaction){.sa_handler = dump, .sa_flags = (int)SA_RESETHAND},
                    0);
}
