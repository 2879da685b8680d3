/* The frame of the dashboard, and the files that it loads. */
#include <inttypes.h>

#include "base/embed.h"
#include "report/chart/chart.h"
#include "report/dashboard/dashboard.h"
#include "report/escape.h"
#include "report/monitor/perfmonger.h"

EMBED_TEXT(dashboard_css, "src/report/dashboard/dashboard.css");
EMBED_TEXT(dashboard_js, "src/report/dashboard/dashboard.js");

/* What the options chose to sample. */
static void print_choice(FILE *out, const struct dashboard *dashboard)
{
    const struct sampler_choice *choice = &dashboard->sampling->choice;
    fprintf(out, "a sample every %s", chart_duration(dashboard->sampling->interval_s).s);
    for (size_t i = 0; i < choice->disk_count; i++) {
        fputs(i ? ", " : choice->disk_count > 1 ? " · only the disks " : " · only the disk ", out);
        escape_xml(out, choice->disks[i]);
    }
    fprintf(out, "%s%s%s", choice->no_cpu ? " · without the CPUs" : "",
            choice->no_memory ? " · without memory" : "",
            choice->no_net ? " · without the network" : "");
}

void dashboard_page(FILE *out, const struct dashboard *dashboard)
{
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n"
          "<link rel=\"stylesheet\" href=\"dashboard/style.css\">\n"
          "<script defer src=\"dashboard/script.js\"></script>\n<title>",
          out);
    escape_xml(out, dashboard->hostname);
    fputs(" · mb</title>\n<header><h1>", out);
    escape_xml(out, dashboard->hostname);
    fputs("</h1>\n<p>", out);
    print_choice(out, dashboard);
    fprintf(
        out,
        "</p>\n<div class=\"controls\"><span id=\"state\" role=\"status\">live</span> "
        "<span id=\"clock\"></span>\n"
        "<button id=\"now\" type=\"button\" hidden>Back to now</button>\n"
        "<button id=\"pause\" type=\"button\">Pause</button></div></header>\n"
        "<main data-server=\"%" PRIx64 "\" data-interval-ms=\"%.0f\" data-window-ms=\"%.0f\">\n",
        dashboard->started_ns, dashboard->sampling->interval_s * 1000, dashboard->window_s * 1000);
    dashboard_cards(out, dashboard);
    fputs("</main>\n<footer>Point at a chart to see every figure as it was then. Click or tap to "
          "stay "
          "there. The arrow keys step through the samples, and Escape returns to now.</footer>\n"
          "</html>\n",
          out);
}

void dashboard_style(FILE *out, const struct dashboard *dashboard)
{
    fputs(chart_css, out);
    fputs(dashboard_css, out);
}

void dashboard_script(FILE *out, const struct dashboard *dashboard)
{
    fputs(dashboard_js, out);
}

void dashboard_samples(FILE *out, const struct dashboard *dashboard)
{
    for (size_t i = 0; i < dashboard->history->count; i++)
        perfmonger_interval_json(out, &dashboard->history->spans[i], &(struct perfmonger_style){0});
}
