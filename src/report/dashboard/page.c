/* The frame of the dashboard, and the files that it loads. */
#include "base/embed.h"
#include "report/chart/chart.h"
#include "report/dashboard/dashboard.h"
#include "report/escape.h"
#include "report/monitor/perfmonger.h"

EMBED_TEXT(dashboard_css, "src/report/dashboard/dashboard.css");
EMBED_TEXT(dashboard_js, "src/report/dashboard/dashboard.js");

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
    fprintf(out,
            "</h1>\n<p>a sample every %g s · <span id=\"state\" role=\"status\">live</span></p>\n"
            "<button id=\"pause\" type=\"button\">Pause</button></header>\n"
            "<main data-interval-ms=\"%.0f\">\n",
            dashboard->interval_s, dashboard->interval_s * 1000);
    dashboard_cards(out, dashboard);
    fputs("</main>\n</html>\n", out);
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
