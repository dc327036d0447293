#include "agent/service/bell.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/base/hash.h"
#include "platform/base/mem.h"

enum { BELLS = 1 << 16 };

static atomic_bool *bells;

static atomic_bool *bell_of(const char *resource)
{
    return &bells[hash_bytes(str_of(resource), 0) % BELLS];
}

void bell_hang(void)
{
    bells = mmap(NULL, BELLS * sizeof *bells, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    mem_check(bells == MAP_FAILED ? NULL : (void *)bells);
}

void bell_ring(const char *resource)
{
    if (!atomic_exchange(bell_of(resource), true))
        (void)kill(getppid(), SIGCHLD);
}

bool bell_rings(const char *resource)
{
    return atomic_load(bell_of(resource));
}

void bell_silence(const char *resource)
{
    atomic_store(bell_of(resource), false);
}
