#include "platform/net/server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "platform/base/clock.h"
#include "platform/os/child.h"

/* The usual limit on descriptors is 1,024. */
enum { MOST_CLIENTS = 900, MOST_CHILDREN = 16, ACCEPTS_AT_ONCE = 4 };
enum { STRANGER_BODY_MOST = 16 * 1024, ALL_BODIES_MOST = 64 << 20, UNAVAILABLE = 503 };

/* Each is for a whole step. A trusted client on a slow line gets longer for its request. */
#define PATIENCE (15 * CLOCK_SECOND)
#define LONG_PATIENCE (2 * CLOCK_MINUTE)
#define LINGER (2 * CLOCK_SECOND)

/* Closing on a client that is still sending would make it lose the answer, so it is drained. */
enum phase { READING, WRITING, DRAINING, OVER };

struct client {
    struct arena arena;
    int socket;
    struct stream *stream;
    struct request_reader *reader;
    enum phase phase;
    short awaits;
    int64_t deadline;
    bool trusted, last;
    struct buf out;
    size_t written;
};

struct server {
    struct server_setup setup;
    struct client *clients[MOST_CLIENTS]; /* oldest first */
    size_t count, buffered;
    pid_t children[MOST_CHILDREN];
};

static void enter(struct client *client, enum phase phase, int64_t patience)
{
    client->phase = phase;
    client->deadline = clock_steady() + patience;
}

static void send_answer(struct client *client, struct answer *answer)
{
    request_write_answer(answer, client->last, &client->out);
    buf_free(&answer->body);
    enter(client, WRITING, PATIENCE);
}

static void refuse(struct client *client, int status)
{
    client->last = true;
    send_answer(client, &(struct answer){.status = status});
}

/* Whether it can go on at once. */
static bool moved(struct client *client, ssize_t result)
{
    if (result == 0)
        client->phase = OVER;
    client->awaits = (short)(result < 0 ? -result : 0);
    return result > 0;
}

static bool write_some(struct client *client)
{
    ssize_t sent = stream_write(client->stream, str_from(buf_str(&client->out), client->written));
    if (!moved(client, sent))
        return false;
    if ((client->written += (size_t)sent) < client->out.len)
        return true;
    buf_free(&client->out);
    client->written = 0;
    enter(client, client->last ? DRAINING : READING, client->last ? LINGER : PATIENCE);
    client->awaits = POLLIN;
    return false;
}

static void answer_here(struct server *server, struct client *client, const struct request *request)
{
    struct answer answer = {0};
    server->setup.handle(server->setup.context, request, &answer);
    send_answer(client, &answer);
}

static void answer_apart(struct server *server, struct client *client,
                         const struct request *request)
{
    pid_t *child = server->children, *end = child + MOST_CHILDREN;
    while (child != end && *child > 0 && kill(*child, 0) == 0)
        child++;
    if (child == end || (*child = child_fork(client->socket)) < 0) {
        refuse(client, UNAVAILABLE);
    } else if (*child) {
        client->phase = OVER;
    } else {
        client->last = true;
        answer_here(server, client, request);
        while (client->phase == WRITING && clock_steady() < client->deadline)
            if (!write_some(client) && client->phase == WRITING)
                (void)poll(&(struct pollfd){.fd = client->socket, .events = POLLOUT}, 1,
                           CLOCK_SECOND);
        exit(0);
    }
}

static bool read_some(struct server *server, struct client *client)
{
    char bytes[16 * 1024];
    ssize_t got = stream_read(client->stream, bytes, sizeof bytes);
    if (!moved(client, got) || client->phase == DRAINING)
        return got > 0;
    client->trusted = stream_peer(NULL, client->stream, NULL) == X509_TRUSTED;
    if (client->trusted && !request_size(client->reader))
        enter(client, READING, LONG_PATIENCE);
    size_t most =
        server->setup.tls && !client->trusted ? STRANGER_BODY_MOST : server->setup.body_most;
    int status = request_feed(client->reader, (struct str){bytes, (size_t)got}, most);
    server->buffered += (size_t)got;
    if (status == REQUEST_WHOLE) {
        SCOPED(arena_free) struct arena arena = {0};
        struct request request = {.arena = &arena};
        server->buffered -= request_size(client->reader);
        client->last = !request_take(client->reader, &request) || !client->trusted;
        request.trust = stream_peer(&arena, client->stream, &request.peer);
        (server->setup.forks ? answer_apart : answer_here)(server, client, &request);
    } else if (status != REQUEST_PARTIAL) {
        refuse(client, status);
    } else if (server->buffered > ALL_BODIES_MOST &&
               request_size(client->reader) > STRANGER_BODY_MOST) {
        refuse(client, UNAVAILABLE);
    }
    return client->phase != OVER;
}

static void drop(struct server *server, size_t at)
{
    struct client *client = server->clients[at];
    server->buffered -= request_size(client->reader);
    buf_free(&client->out);
    arena_free(&client->arena);
    free(client);
    server->count--;
    memmove(&server->clients[at], &server->clients[at + 1], (server->count - at) * sizeof client);
}

/* The oldest stranger, or else the oldest of all. */
static void make_room(struct server *server)
{
    size_t at = 0;
    while (at < server->count && server->clients[at]->trusted)
        at++;
    drop(server, at < server->count ? at : 0);
}

static bool admit(struct server *server)
{
    int socket = accept4(server->setup.listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0)
        return false;
    (void)setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (server->count == MOST_CLIENTS)
        make_room(server);
    struct client *client = server->clients[server->count++] = mem_zeroed(sizeof *client);
    client->socket = socket;
    client->stream = stream_open(&client->arena, socket, server->setup.tls);
    client->reader = request_reader_open(&client->arena);
    client->awaits = POLLIN;
    enter(client, READING, PATIENCE);
    return true;
}

void server_step(struct server *server, int wake, int64_t patience)
{
    struct pollfd waits[2 + MOST_CLIENTS];
    size_t count = server ? server->count : 0;
    waits[0] = (struct pollfd){.fd = wake, .events = POLLIN};
    waits[1] = (struct pollfd){.fd = server ? server->setup.listener : -1, .events = POLLIN};
    for (size_t i = 0; i < count; i++)
        waits[2 + i] =
            (struct pollfd){.fd = server->clients[i]->socket, .events = server->clients[i]->awaits};
    patience = patience < 0 ? 0 : patience < CLOCK_SECOND ? patience : CLOCK_SECOND;
    if (poll(waits, 2 + count, (int)patience) < 0 || !server)
        return;
    const int64_t now = clock_steady(); /* time that goes on serving others counts against no one */
    for (size_t i = count; i--;) {
        struct client *client = server->clients[i];
        while (waits[2 + i].revents &&
               (client->phase == WRITING ? write_some(client) : read_some(server, client)))
            continue;
        if (client->phase == OVER || now >= client->deadline)
            drop(server, i);
    }
    for (int i = 0; waits[1].revents && i < ACCEPTS_AT_ONCE && admit(server); i++)
        continue;
}

static void close_server(void *handle)
{
    struct server *server = handle;
    while (server->count)
        drop(server, server->count - 1);
}

struct server *server_open(struct arena *arena, const struct server_setup *setup)
{
    struct server *server = arena_own(arena, arena_alloc(arena, sizeof *server), close_server);
    server->setup = *setup;
    return server;
}
