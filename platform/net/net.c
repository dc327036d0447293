#include "platform/net/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>

#include "platform/os/file.h"

bool net_parse(struct arena *arena, const char *text, struct net_address *address)
{
    const char *colon = strrchr(text, ':');
    if (!colon)
        return false;
    struct str host = {text, (size_t)(colon - text)};
    bool six = str_skip(&host, STR("[")) && str_chop(&host, STR("]"));
    const char *name = str_equal(host, STR("localhost")) ? "127.0.0.1" : arena_text(arena, host);
    struct in6_addr number = {0};
    bool known = !host.len || inet_pton(six ? AF_INET6 : AF_INET, name, &number) == 1;
    *address = (struct net_address){.text = text,
                                    .host = host.len ? name : NULL,
                                    .port = colon + 1,
                                    .loopback = six ? IN6_IS_ADDR_LOOPBACK(&number)
                                                    : number.s6_addr[0] == 127};
    char *end;
    long port = strtol(address->port, &end, 10);
    return known && char_is_digit(address->port[0]) && !*end && port > 0 && port <= UINT16_MAX;
}

static int listen_on(struct arena *arena, const char *host, const char *port)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(host, port, &hints, &found) != 0)
        return -1;
    int fd =
        file_own(arena, socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    bool ok = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
    freeaddrinfo(found);
    return ok ? fd : -1;
}

int net_listen(struct arena *arena, const struct net_address *address, struct err *err)
{
    int fd = listen_on(arena, address->host ? address->host : "::", address->port);
    if (fd < 0 && !address->host && errno == EAFNOSUPPORT)
        fd = listen_on(arena, "0.0.0.0", address->port);
    if (fd < 0) {
        err_set(err, ERR_OPERATOR, errno == EADDRINUSE ? "listen.taken" : "listen.failed",
                "cannot listen on %s: %s", address->text, strerror(errno));
        err_set_hint(err, "See what else uses that port, or change `listen`.");
    }
    return fd;
}
