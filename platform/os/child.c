#include "platform/os/child.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int child_watch(void)
{
    static const int watched[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD};
    sigset_t set;
    (void)sigemptyset(&set);
    for (size_t i = 0; i < COUNT(watched); i++)
        (void)sigaddset(&set, watched[i]);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGPIPE, SIG_IGN); /* a log that nobody reads must not end the service */
    (void)sigprocmask(SIG_BLOCK, &set, NULL);
    int watch = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    mem_check(watch < 0 ? NULL : &set);
    return watch;
}

struct child_signals child_signals(int watch)
{
    struct child_signals signals = {0};
    for (struct signalfd_siginfo info; read(watch, &info, sizeof info) == sizeof info;) {
        signals.stop |= info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT;
        signals.reload |= info.ssi_signo == SIGHUP;
    }
    return signals;
}

pid_t child_fork(int keep)
{
    (void)fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid)
        return pid;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    sigset_t none;
    (void)sigemptyset(&none);
    (void)signal(SIGHUP, SIG_IGN); /* these two are for the parent, but often reach all of us */
    (void)signal(SIGINT, SIG_IGN);
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
    int fd = STDERR_FILENO + 1;
    for (; fd <= keep; fd++)
        if (fd != keep)
            (void)close(fd);
    closefrom(fd);
    (void)unsetenv("NOTIFY_SOCKET");
    return 0;
}

void child_notify(const char *state)
{
    struct sockaddr_un address = {AF_UNIX};
    struct str path = str_of(getenv("NOTIFY_SOCKET"));
    if (!path.len || path.len >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path.at, path.len);
    if (path.at[0] == '@')
        address.sun_path[0] = '\0';
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return;
    (void)sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + path.len));
    (void)close(fd);
}

int64_t child_watchdog(void)
{
    const char *microseconds = getenv("WATCHDOG_USEC");
    return microseconds ? strtoll(microseconds, NULL, 10) / 2000 : 0;
}
