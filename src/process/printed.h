/* The results that a command prints: mb's JSON, or the output of another benchmarking tool. They
 * take the place of its time, which says nothing of a program that chooses its own iterations. */
#ifndef MB_PROCESS_PRINTED_H
#define MB_PROCESS_PRINTED_H

#include "result/result.h"

/* From now on, the programs built with libmb that we start print JSON. */
void printed_ask_for_json(void);

/* Gives 1 and the document, 0 if the text holds no results, or -1. It changes the text. */
int printed_results(char *text, struct document **document, struct error *err);

#endif
