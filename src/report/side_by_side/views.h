/* Views of machines side by side. The page's is in report/html. */
#ifndef MB_REPORT_SIDE_BY_SIDE_VIEWS_H
#define MB_REPORT_SIDE_BY_SIDE_VIEWS_H

#include "compare/side_by_side.h"
#include "report/terminal.h"

void side_by_side_text(const struct terminal *terminal, const struct side_by_side *table);
void side_by_side_markdown(FILE *out, const struct side_by_side *table);
void side_by_side_csv(FILE *out, const struct side_by_side *table);
json_t *side_by_side_to_json(const struct side_by_side *table);

#endif
