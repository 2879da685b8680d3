/* Results of several processes, joined by name into results with one sample from each. */
#ifndef MB_RESULT_MERGE_H
#define MB_RESULT_MERGE_H

#include "result/result.h"

/* Finds results by name in constant time. It knows those that the document had when it was made. */
struct result_index {
    const struct document *document;
    json_t *positions;
};
struct result_index result_index_of(const struct document *document);
struct result *result_index_find(const struct result_index *index, const char *name);
void result_index_free(struct result_index *index);

/* A sweep adds points around the steps that it finds, and those differ from run to run. */
bool result_is_refinement(const struct result *result);

/* Makes each figure of `from` the sample of this process in `into`, and frees `from`. What is no
 * figure (parameters, series, histograms) stays that of the first process to give the result. */
void merge_process(struct document *into, struct document *from, unsigned process);
/* The warning that other work took CPU time, the disk or part of a core from the run. NULL if there
 * is none, or if it hit too few of the result's processes to move their median. */
const struct warning *merge_lasting_disturbance(const struct result *result);
/* Sets each value and interval from the samples so far. */
void merge_summarise(struct document *document);

#endif
