#include "platform/os/workers.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/base/log.h"
#include "platform/os/child.h"
#include "platform/os/file.h"

enum { WAIT_MS = 200 };

struct worker {
    pid_t pid;
    size_t job;
};

static bool receive(int socket, void *into, size_t len)
{
    return !len || recv(socket, into, len, MSG_WAITALL) == (ssize_t)len;
}

static _Noreturn void serve(const struct workers *workers, int socket, char *progress)
{
    struct arena arena = {0};
    struct buf answer = {0};
    log_progress_into(progress);
    for (size_t job; receive(socket, &job, sizeof job); answer.len = 0) {
        workers->work(workers->context, &arena, job, &answer);
        if (!file_write_all(socket, (struct str){(const char *)&answer.len, sizeof answer.len}) ||
            !file_write_all(socket, buf_str(&answer)))
            break;
    }
    buf_free(&answer);
    arena_free(&arena);
    exit(0);
}

static void dismiss(struct worker *worker, struct pollfd *socket)
{
    if (socket->fd >= 0)
        (void)close(socket->fd);
    if (worker->pid > 0)
        (void)waitpid(worker->pid, NULL, 0);
    *socket = (struct pollfd){-1};
    worker->pid = 0;
}

static bool assign(const struct workers *workers, struct worker *worker, struct pollfd *socket,
                   char *progress)
{
    int ends[2];
    if (!worker->pid && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        if (!(worker->pid = child_fork(ends[1])))
            serve(workers, ends[1], progress);
        (void)close(ends[1]);
        *socket = (struct pollfd){ends[0], POLLIN};
    }
    return worker->pid > 0 &&
           send(socket->fd, &worker->job, sizeof worker->job, MSG_NOSIGNAL) == sizeof worker->job;
}

static bool collect(const struct workers *workers, const struct worker *worker, int socket)
{
    SCOPED(buf_free) struct buf answer = {0};
    size_t len;
    bool alive = receive(socket, &len, sizeof len) && receive(socket, buf_room(&answer, len), len);
    workers->take(workers->context, worker->job,
                  (struct str){alive ? answer.at : NULL, alive ? len : 0});
    return alive;
}

void workers_run(const struct workers *workers)
{
    SCOPED(arena_free) struct arena arena = {0};
    const size_t count = workers->count < workers->jobs ? workers->count : workers->jobs;
    struct worker *all = arena_alloc(&arena, (count + 1) * sizeof *all);
    struct pollfd *sockets = arena_alloc(&arena, (count + 1) * sizeof *sockets);
    char *progress =
        mmap(NULL, LOG_PROGRESS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    mem_check(progress == MAP_FAILED ? NULL : progress);
    for (size_t i = 0; i < count; i++)
        sockets[i] = (struct pollfd){-1};
    for (size_t next = 0, busy = count; busy; workers->wait(workers->context, progress)) {
        busy = 0;
        for (size_t i = 0; i < count; i++) {
            bool idle = !all[i].pid || sockets[i].revents;
            if (sockets[i].revents &&
                (!collect(workers, &all[i], sockets[i].fd) || next == workers->jobs))
                dismiss(&all[i], &sockets[i]);
            while (idle && next < workers->jobs) {
                all[i].job = next++;
                if ((idle = !assign(workers, &all[i], &sockets[i], progress))) {
                    workers->take(workers->context, all[i].job, (struct str){0});
                    dismiss(&all[i], &sockets[i]);
                }
            }
            busy += all[i].pid > 0;
            sockets[i].revents = 0;
        }
        if (busy)
            (void)poll(sockets, count, WAIT_MS);
    }
    (void)munmap(progress, LOG_PROGRESS_SIZE);
}
