/* A flame graph on a page. flame.js draws it from the stacks that are written here. */
#ifndef MB_REPORT_STACKS_FLAME_H
#define MB_REPORT_STACKS_FLAME_H

#include "report/html/page.h"
#include "result/stacks.h"

/* Once on a page that has graphs: the first goes in its head, and the second after the graphs. */
extern const char flame_css[], flame_js[];

/* `cause_label` gives the words for a cause's code. */
void flame_print(struct page *page, const struct stacks *stacks,
                 const char *(*cause_label)(const char *code));

#endif
