#include "platform/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

enum { OUTPUT, ERRORS, PIPES };
enum { FIRST_FILE = STDERR_FILENO + 1 };
enum { COMPLAINTS_KEPT = 128 * 1024, GLANCE_MS = 20 };

static const int endings[] = {SIGTERM, SIGINT, SIGHUP};

struct process {
    pid_t pid;
    struct pollfd *pipes;
    int64_t deadline;
    struct buf complaints;
};

/* The child has a process group of its own, which a signal to ours does not reach. */
static volatile sig_atomic_t running;

static void end_together(int number)
{
    if (running)
        (void)kill(-running, SIGKILL);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void pass_on(int number)
{
    if (signal(number, end_together) == SIG_IGN)
        (void)signal(number, SIG_IGN);
}

static volatile sig_atomic_t deferred;

static void defer(int number)
{
    deferred = number;
}

static void end_deferring(void *before)
{
    for (size_t i = 0; i < COUNT(endings); i++)
        (void)sigaction(endings[i], (struct sigaction *)before + i, NULL);
    const int number = deferred;
    deferred = 0;
    if (number)
        (void)raise(number);
}

/* A mask would not do, as another thread could take the signal. */
void process_defer_ending(struct arena *arena)
{
    struct sigaction *before = arena_alloc(arena, COUNT(endings) * sizeof *before);
    for (size_t i = 0; i < COUNT(endings); i++)
        (void)sigaction(endings[i],
                        &(struct sigaction){.sa_handler = defer, .sa_flags = SA_RESTART},
                        before + i);
    arena_own(arena, before, end_deferring);
}

const char *process_file_path(struct arena *arena, size_t index)
{
    return arena_printf(arena, "/dev/fd/%zu", FIRST_FILE + index);
}

/* Each is opened above the places that they are to have, so that none is overwritten. */
static bool hand_files(struct arena *arena, const text_list *files,
                       posix_spawn_file_actions_t *actions)
{
    const int end = FIRST_FILE + (int)files->len;
    for (int place = FIRST_FILE; place < end; place++) {
        const int made = file_own(arena, memfd_create("siphon", MFD_CLOEXEC)),
                  fd = file_own(arena, made < 0 ? made : fcntl(made, F_DUPFD_CLOEXEC, end));
        if (fd < 0 || !file_write_all(fd, str_of(files->at[place - FIRST_FILE])) ||
            lseek(fd, 0, SEEK_SET) != 0 || posix_spawn_file_actions_adddup2(actions, fd, place))
            return false;
    }
    return !posix_spawn_file_actions_addclosefrom_np(actions, end);
}

/* The child is reaped only here, so that until now its id cannot have gone to another. */
static void close_process(void *handle)
{
    struct process *process = handle;
    if (process->pid) {
        (void)kill(-process->pid, SIGKILL);
        running = 0;
        (void)waitpid(process->pid, NULL, 0);
    }
    crypto_wipe(&process->complaints);
}

/* Returns an errno. */
static int spawn(pid_t *pid, const struct process_setup *setup, const int ends[PIPES])
{
    SCOPED(arena_free) struct arena arena = {0};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    bool ready =
        !sigfillset(&all) && !sigemptyset(&none) && !posix_spawn_file_actions_init(&actions) &&
        !posix_spawn_file_actions_adddup2(&actions, ends[OUTPUT], STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, ends[ERRORS], STDERR_FILENO) &&
        !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn_file_actions_addchdir_np(&actions, setup->folder) &&
        !posix_spawnattr_init(&attributes) && !posix_spawnattr_setsigdefault(&attributes, &all) &&
        !posix_spawnattr_setsigmask(&attributes, &none) &&
        !posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                                   POSIX_SPAWN_SETSIGMASK);
    mem_check(ready ? pid : NULL);
    int cause =
        !hand_files(&arena, &setup->files, &actions)
            ? errno
            : posix_spawnp(pid, setup->arguments[0], &actions, &attributes,
                           (char *const *)setup->arguments, (char *const *)setup->environment);
    (void)posix_spawn_file_actions_destroy(&actions);
    (void)posix_spawnattr_destroy(&attributes);
    return cause;
}

struct process *process_start(struct arena *arena, const struct process_setup *setup,
                              struct err *err)
{
    SCOPED(arena_free) struct arena starting = {0};
    struct process *process = arena_alloc(arena, sizeof *process);
    int ends[PIPES], cause = 0;
    process->pipes = arena_alloc(arena, PIPES * sizeof *process->pipes);
    process->deadline = clock_steady() + setup->timeout;
    for (size_t i = 0; i < PIPES; i++) {
        int pair[2] = {-1, -1};
        if (pipe2(pair, O_CLOEXEC) != 0)
            cause = errno;
        process->pipes[i] = (struct pollfd){.fd = file_own(arena, pair[0]), .events = POLLIN};
        ends[i] = file_own(&starting, pair[1]);
    }
    arena_own(arena, process, close_process);
    cause = cause ? cause : spawn(&process->pid, setup, ends);
    running = process->pid;
    for (size_t i = 0; i < COUNT(endings); i++)
        pass_on(endings[i]);
    if (!cause)
        return process;
    err_set(err, ERR_OPERATOR, "command.start", "cannot start it: %s", strerror(cause));
    err_set_hint(err, "`command` is a program and its arguments, such as [python3, export.py]. No "
                      "shell reads it.");
    return NULL;
}

static size_t take(struct pollfd *pipe, char *into, size_t room)
{
    ssize_t got = pipe->revents ? read(pipe->fd, into, room) : -1;
    if (got == 0)
        pipe->fd = -1;
    return got > 0 ? (size_t)got : 0;
}

static void take_complaints(struct process *process)
{
    struct buf *kept = &process->complaints;
    if (kept->len > 2 * (size_t)COMPLAINTS_KEPT) {
        memmove(kept->at, kept->at + kept->len - COMPLAINTS_KEPT, COMPLAINTS_KEPT);
        kept->len = COMPLAINTS_KEPT;
    }
    kept->len += take(&process->pipes[ERRORS], buf_room(kept, COMPLAINTS_KEPT), COMPLAINTS_KEPT);
}

static bool judge_end(const siginfo_t *end, struct err *err)
{
    if (end->si_code == CLD_EXITED && end->si_status == 0)
        return true;
    err_set(err, ERR_RETRY, "command.failed", "it %s %d",
            end->si_code == CLD_EXITED ? "exited with status" : "was ended by signal",
            end->si_status);
    return err_hint(err, "Nothing was loaded. Run it by hand, as the user that runs Siphon.");
}

bool process_read(void *handle, char *into, size_t room, size_t *got, struct err *err)
{
    struct process *process = handle;
    for (*got = 0; clock_steady() < process->deadline;) {
        siginfo_t end = {0};
        if (process->pipes[OUTPUT].fd < 0 &&
            waitid(P_PID, (id_t)process->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0)
            return err_system(err, "command.failed", "wait for", "it");
        if (poll(process->pipes, PIPES, end.si_pid ? 0 : GLANCE_MS) < 0)
            continue;
        take_complaints(process);
        if (end.si_pid)
            return judge_end(&end, err);
        if ((*got = take(&process->pipes[OUTPUT], into, room)))
            return true;
    }
    err_set(err, ERR_RETRY, "command.timeout", "it ran longer than `timeout`, and was ended");
    return err_hint(err, "Nothing was loaded. Find what it waits for, or raise `timeout`.");
}

struct buf *process_complaints(struct process *process)
{
    return &process->complaints;
}
