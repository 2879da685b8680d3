/* Results of other benchmarking tools, recognised by their content. mb-import(7) describes them. */
#ifndef MB_IMPORT_BENCHMARKS_H
#define MB_IMPORT_BENCHMARKS_H

#include "result/folder.h"
#include "result/result.h"

/* Reads a tool's output, which may lie among other lines of a log, and changes the text. Gives 1
 * and a document, 0 if the text holds nothing of any tool, or -1. */
int import_benchmarks(char *text, struct document **document, struct error *err);

/* The metrics that several tools share, or that no probe has. It ends with NULL. */
extern const struct metric *const imported_metrics[];

/* Reads a file that holds a result of mb or of another tool. */
int import_load(const char *path, struct document **document, struct error *err);
extern const struct result_reader import_reader;

#endif
