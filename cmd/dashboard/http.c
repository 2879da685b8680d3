/* Routes, refusals and limits. */
#include "cmd/dashboard/http.h"

#include <microhttpd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "report/dashboard/dashboard.h"

#define CONNECTION_LIMIT 64U
#define CONNECTIONS_AN_ADDRESS 32U
#define IDLE_LIMIT_S 10U
#define REQUEST_MEMORY ((size_t)32 * KIB)

static const struct route {
    const char *path, *type;
    void (*write)(FILE *out, const struct dashboard *dashboard);
} routes[] = {
    {"/dashboard", "text/html; charset=utf-8", dashboard_page},
    {"/dashboard/cards", "text/html; charset=utf-8", dashboard_cards},
    {"/dashboard/style.css", "text/css; charset=utf-8", dashboard_style},
    {"/dashboard/script.js", "text/javascript; charset=utf-8", dashboard_script},
    {"/dashboard/samples", "application/x-ndjson", dashboard_samples},
};

static const char *const common_headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; "
                                "connect-src 'self'; img-src data:; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
};

struct http_server {
    struct MHD_Daemon *daemon;
    const struct listener *listener;
    struct window *window;
    struct dashboard dashboard;
    /* Each page is drawn at most once a sample, however many ask for it. */
    struct cached_page {
        struct MHD_Response *response;
        int64_t elapsed_ns;
    } pages[COUNT_OF(routes)];
};

static struct MHD_Response *with_headers(struct MHD_Response *response, const char *type)
{
    if (!response)
        return NULL;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; i < COUNT_OF(common_headers); i++)
        MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    return response;
}

/* `header` may be NULL. */
static enum MHD_Result say(struct MHD_Connection *connection, unsigned status, const char *text,
                           const char *header, const char *value)
{
    struct MHD_Response *response = with_headers(
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT),
        "text/plain; charset=utf-8");
    if (!response)
        return MHD_NO;
    if (header)
        MHD_add_response_header(response, header, value);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *current_page(struct http_server *server, size_t route)
{
    struct cached_page *page = &server->pages[route];
    const struct history *history = server->dashboard.history;
    /* Before the first sample, the page counts down to it. */
    if (page->response && history->count > 0 && page->elapsed_ns == history->total.elapsed_ns)
        return page->response;

    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    routes[route].write(out, &server->dashboard);
    fclose(out);
    if (page->response)
        MHD_destroy_response(page->response);
    page->response = with_headers(
        MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE), routes[route].type);
    page->elapsed_ns = history->total.elapsed_ns;
    return page->response;
}

/* 0 if the query lacks it. */
static uint64_t query_number(struct MHD_Connection *connection, const char *name)
{
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    return text ? strtoull(text, NULL, 10) : 0;
}

/* The page's own traffic shows in its charts, so it is kept small. */
static struct MHD_Response *compressed(const char *text)
{
    uLongf size = compressBound(strlen(text));
    Bytef *packed = alloc_zeroed(size, 1);
    struct MHD_Response *response =
        compress2(packed, &size, (const Bytef *)text, strlen(text), Z_BEST_SPEED) == Z_OK
            ? MHD_create_response_from_buffer(size, packed, MHD_RESPMEM_MUST_COPY)
            : NULL;
    free(packed);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "deflate");
    return response;
}

static enum MHD_Result send_update(struct http_server *server, struct MHD_Connection *connection)
{
    char *text = dashboard_update(&server->dashboard, query_number(connection, "after"),
                                  query_number(connection, "frame"));
    struct MHD_Response *response =
        text ? with_headers(compressed(text), "application/json") : NULL;
    free(text);
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state)
{
    struct http_server *server = context;
    if (!listener_answers_to(
            server->listener,
            MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
        return say(connection, MHD_HTTP_FORBIDDEN,
                   "This server does not answer to that host name; see --allow-host.\n", NULL,
                   NULL);
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "The dashboard is read-only.\n",
                   MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    /* The first call has only the headers, and an answer to it would close the connection. */
    if (!*request_state) {
        *request_state = server;
        return MHD_YES;
    }
    if (*upload_size > 0)
        return MHD_NO;

    server->dashboard.history = window_view(server->window);
    if (strcmp(path, "/dashboard/update") == 0)
        return send_update(server, connection);
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            struct MHD_Response *page = current_page(server, i);
            return page ? MHD_queue_response(connection, MHD_HTTP_OK, page) : MHD_NO;
        }
    }
    static const char hint[] = "The dashboard is at /dashboard.\n";
    if (strcmp(path, "/") == 0 || strcmp(path, "/dashboard/") == 0)
        return say(connection, MHD_HTTP_FOUND, hint, MHD_HTTP_HEADER_LOCATION, "/dashboard");
    return say(connection, MHD_HTTP_NOT_FOUND, hint, NULL, NULL);
}

int http_start(const struct listener *listener, struct window *window, struct http_server **started,
               struct error *err)
{
    struct http_server *server = alloc_zeroed(1, sizeof *server);
    server->listener = listener;
    server->window = window;
    const struct sampling *sampling = &listener->options->common.sampling;
    server->dashboard = (struct dashboard){listener->hostname, sampling, clock_ns(),
                                           sampling->interval_s * WINDOW_INTERVALS};

    /* Its thread inherits the mask, so an interrupt always wakes the sampling thread. */
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, listener->fd, MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_AN_ADDRESS, MHD_OPTION_CONNECTION_TIMEOUT,
        IDLE_LIMIT_S, MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_MEMORY, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!server->daemon) {
        free(server);
        return error_set(err, ERR_MACHINE, "libmicrohttpd could not start its thread");
    }
    *started = server;
    return 0;
}

void http_stop(struct http_server *server)
{
    MHD_stop_daemon(server->daemon);
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (server->pages[i].response)
            MHD_destroy_response(server->pages[i].response);
    free(server);
}
