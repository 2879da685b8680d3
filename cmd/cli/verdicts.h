/* Where the findings of mb compare go: each format's view, and -o. */
#ifndef MB_CMD_CLI_VERDICTS_H
#define MB_CMD_CLI_VERDICTS_H

#include "cmd/cli/output.h"
#include "compare/fleet.h"
#include "compare/judgement.h"
#include "compare/side_by_side.h"

struct gate_options {
    bool strict;
    bool asked_for; /* an option of the gate was given, so the user wants its verdicts */
};

/* Each returns the exit code. `machines` is NULL unless the two sides are surveys of different
 * machines. People are then shown those side by side, and the verdicts only if they ask. */
int emit_judgement(const struct output_options *options, const struct judgement *judgement,
                   struct gate_options gate, const struct side_by_side *machines);
int emit_side_by_side(const struct output_options *options, const struct side_by_side *machines);
int emit_fleet(const struct output_options *options, const struct fleet *fleet, bool strict);

/* Text and Markdown. */
bool format_is_for_people(enum format format);
/* Prints it in one of those formats. */
void print_side_by_side(const struct output_options *options, const struct side_by_side *machines);

/* These formats hold one run's figures, and no verdicts. */
bool format_is_for_tracker(enum format format);

#endif
