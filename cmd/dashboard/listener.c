/* Binding the socket, and the check of the Host header. */
#include "cmd/dashboard/http.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/units.h"

#define BACKLOG 64
#define HOST_BYTES 256

enum host_kind {
    HOST_NAME,
    HOST_LOOPBACK,
    HOST_WILDCARD,
    HOST_ADDRESS
};

static enum host_kind host_kind(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ? HOST_LOOPBACK
               : v4.s_addr == INADDR_ANY                              ? HOST_WILDCARD
                                                                      : HOST_ADDRESS;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6)      ? HOST_LOOPBACK
               : IN6_IS_ADDR_UNSPECIFIED(&v6) ? HOST_WILDCARD
                                              : HOST_ADDRESS;
    return HOST_NAME;
}

static int bind_to(struct listener *listener, const struct addrinfo *address, struct error *err)
{
    const struct server_options *options = listener->options;
    int on = 1;
    listener->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->fd >= 0 &&
        setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener->fd, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener->fd, BACKLOG) == 0)
        return 0;
    int cause = errno;
    if (listener->fd >= 0)
        close(listener->fd);
    return error_set(
        err, cause == EADDRNOTAVAIL ? ERR_INPUT : ERR_MACHINE,
        "cannot listen on %s, port %u: %s; %s", options->bind, options->port, strerror(cause),
        cause == EADDRINUSE || cause == EACCES ? "choose another --port"
                                               : "--bind takes an address of this machine");
}

static void describe(struct listener *listener)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[HOST_NAME_MAX] = "", port[8] = "";
    if (getsockname(listener->fd, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    gethostname(listener->hostname, sizeof listener->hostname - 1);
    listener->is_loopback = host_kind(host) == HOST_LOOPBACK;
    const char *shown = host_kind(host) == HOST_WILDCARD ? listener->hostname : host;
    bool bracketed = strchr(shown, ':');
    snprintf(listener->url, sizeof listener->url, "http://%s%s%s:%s/dashboard",
             bracketed ? "[" : "", shown, bracketed ? "]" : "", port);
}

int listener_open(struct listener *listener, const struct server_options *options,
                  struct error *err)
{
    *listener = (struct listener){.options = options};
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                                   .ai_flags = AI_NUMERICSERV | AI_NUMERICHOST};
    const char *wanted = strcasecmp(options->bind, "localhost") == 0 ? "127.0.0.1" : options->bind;
    struct addrinfo *address;
    /* getaddrinfo alone would take a mistaken "0" or "8080" for an address. */
    if (host_kind(wanted) == HOST_NAME ||
        getaddrinfo(wanted, label_printf("%u", options->port).s, &hints, &address) != 0)
        return error_set(
            err, ERR_INPUT,
            "--bind: '%s' is not an IP address; give one such as 127.0.0.1 or ::1, and "
            "the port with --port",
            options->bind);
    int status = bind_to(listener, address, err);
    freeaddrinfo(address);
    if (status == 0)
        describe(listener);
    return status;
}

/* The host without its brackets, final dot and port. Any port will do, since a tunnel changes it.
 */
static bool split_host(const char *header, char host[HOST_BYTES])
{
    bool bracketed = *header == '[';
    size_t length = strcspn(header += bracketed, bracketed ? "]" : ":");
    const char *rest = header + length;
    if (length == 0 || length >= HOST_BYTES || (bracketed && *rest++ != ']'))
        return false;
    if (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")]))
        return false;
    memcpy(host, header, length);
    host[length - (header[length - 1] == '.')] = '\0';
    return true;
}

bool listener_answers_to(const struct listener *listener, const char *host_header)
{
    char host[HOST_BYTES];
    if (!host_header || !split_host(host_header, host))
        return false;
    if (host_kind(host) == HOST_LOOPBACK || strcasecmp(host, "localhost") == 0)
        return true;
    for (size_t i = 0; i < listener->options->host_count; i++)
        if (strcasecmp(host, listener->options->hosts[i]) == 0)
            return true;
    return !listener->is_loopback &&
           (host_kind(host) == HOST_ADDRESS || strcasecmp(host, listener->hostname) == 0);
}
