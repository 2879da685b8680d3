/* Short labels for the runs of a history, to stand on an axis. */
#ifndef MB_REPORT_HTML_RUN_LABELS_H
#define MB_REPORT_HTML_RUN_LABELS_H

#include "report/html/page.h"

/* One for each of the collection's history_runs: its tag "commit", or else the first tag that
 * differs between runs, or else its time. Runs whose tags differ get labels that differ. The caller
 * frees the array. */
struct label *run_labels(const struct collection *collection);

#endif
