/* Users' text stays text in each kind of file that mb writes. */
#ifndef MB_REPORT_ESCAPE_H
#define MB_REPORT_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* XML, SVG and HTML: element content, or an attribute in either kind of quotes. */
void escape_xml(FILE *out, const char *text);
/* Inline text or a table cell of GitHub-flavoured Markdown. */
void escape_markdown(FILE *out, const char *text);
/* The same, between two pieces of our own markup. */
void escape_markdown_between(FILE *out, const char *before, const char *text, const char *after);
/* One CSV field. What a spreadsheet would run as a formula gets an apostrophe in front. */
void escape_csv(FILE *out, const char *text, size_t length);
/* The same for data that programs read back, where a name such as @home must stay as it is; and
 * with `verbatim`, anything must. Returns whether it added the apostrophe. */
bool escape_csv_key(FILE *out, const char *text, size_t length, bool verbatim);

#endif
