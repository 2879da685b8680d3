/* The dashboard's HTTP server: read-only, on one thread of libmicrohttpd's. */
#ifndef MB_CMD_DASHBOARD_HTTP_H
#define MB_CMD_DASHBOARD_HTTP_H

#include "base/error.h"
#include "cmd/cli/server_options.h"
#include "monitor/window.h"
#include <limits.h>

/* The dashboard's socket, and the host names that may be used to reach it. */
struct listener {
    const struct server_options *options;
    int fd;
    bool is_loopback;
    char hostname[HOST_NAME_MAX + 1];
    char url[HOST_NAME_MAX + 64];
};

int listener_open(struct listener *listener, const struct server_options *options,
                  struct error *err);
/* Is this Host header one of ours? A page elsewhere can point its own name at this machine and then
 * read the answers (DNS rebinding), but the header gives it away. */
bool listener_answers_to(const struct listener *listener, const char *host_header);

struct http_server;

/* Takes the listener's socket over, and is the window's one reader. */
int http_start(const struct listener *listener, struct window *window, struct http_server **server,
               struct error *err);
void http_stop(struct http_server *server);

#endif
