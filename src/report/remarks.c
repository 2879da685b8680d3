/* What a reader must know before trusting a document: failed checks, warnings, a run cut short. */
#include <string.h>

#include "report/report.h"
#include "report/warnings.h"
#include "result/digest.h"

#define MOST_LABELS 3

static void print_warning(const struct terminal *terminal, const struct document *document,
                          size_t index, const struct warning *warning)
{
    const struct result *worst = document->results[index];
    size_t others = 0;
    for (size_t i = index + 1; !terminal->verbose && i < document->result_count; i++) {
        others += result_warning(document->results[i], warning->code) != NULL;
        if (warning_is_worse(warning->code, document->results[i], worst))
            worst = document->results[i];
    }
    warning = result_warning(worst, warning->code);
    struct label more = others ? label_printf(" and %zu more", others) : (struct label){""};
    if (document->result_count == 1)
        terminal_hanging(terminal, "warning (%s): %s", warning->code, warning->message);
    else
        terminal_hanging(terminal, "warning (%s): %s [%s%s]", warning->code, warning->message,
                         worst->name, more.s);
}

/* `notes` holds, by code, the first message of each warning and the labels that it applies to. */
static void note_warning(json_t *notes, const char *code, const char *message, const char *label)
{
    json_t *note = json_object_get(notes, code);
    if (!note) {
        fields_set(notes, code, json_pack("{so}", "message", json_text(message)));
        note = json_object_get(notes, code);
    }
    if (!label)
        return;
    const char *labels = fields_text(note, "labels", "");
    uint64_t count = fields_count(note, "count", 0) + 1;
    fields_set_count(note, "count", count);
    if (count > MOST_LABELS)
        fields_set_textf(note, "labels", "%llu of the figures", (unsigned long long)count);
    else
        fields_set_textf(note, "labels", "%s%s%s", labels, *labels ? "; " : "", label);
}

/* Spells out the warnings of the key numbers and the findings. Those of a survey's hundreds of
 * other results would push its screen out of sight. A wide interval is told beside its number. */
static void print_survey_warnings(const struct terminal *terminal, const struct document *document)
{
    json_t *notes = json_object(), *item, *warning;
    size_t index, inner, warned = 0;
    json_array_foreach (json_object_get(document->extra, "summary"), index, item) {
        const struct result *result;
        bool found = digest_cited(document, item, &result) != NULL;
        for (size_t i = 0; found && i < result->warning_count; i++)
            if (strcmp(result->warnings[i].code, "wide_interval") != 0)
                note_warning(notes, result->warnings[i].code, result->warnings[i].message,
                             fields_text(item, "label", ""));
    }
    json_array_foreach (json_object_get(document->extra, "findings"), index, item)
        json_array_foreach (json_object_get(item, "warnings"), inner, warning)
            note_warning(notes, fields_text(warning, "code", ""),
                         fields_text(warning, "message", ""), NULL);
    const char *code;
    json_object_foreach (notes, code, item)
        terminal_hanging(terminal, "! %s: %s (%s)",
                         fields_text(item, "labels", "A figure used in a remark above"),
                         fields_text(item, "message", ""), code);
    json_decref(notes);
    for (size_t i = 0; i < document->result_count; i++)
        warned += document->results[i]->warning_count > 0;
    if (warned)
        terminal_hanging(terminal,
                         "%zu of the survey's %zu results have warnings; -v prints them all.",
                         warned, document->result_count);
}

void report_remarks(const struct terminal *terminal, const struct document *document)
{
    json_t *said = json_object();
    bool partial = false, brief = digest_present(document) && !terminal->verbose;
    if (brief)
        print_survey_warnings(terminal, document);
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        partial |= result->partial;
        for (size_t w = 0; !brief && w < result->warning_count; w++) {
            if (terminal->verbose || !fields_bool(said, result->warnings[w].code, false))
                print_warning(terminal, document, i, &result->warnings[w]);
            fields_set_bool(said, result->warnings[w].code, true);
        }
    }
    json_decref(said);
    if (document->interrupted)
        terminal_hanging(terminal, "interrupted: %s",
                         document->result_count ? "the results are partial"
                                                : "nothing had been measured yet");
    else if (partial)
        terminal_hanging(terminal, "the run was cut short: the results are partial");
}

void report_failures(const struct terminal *terminal, const struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        if (!result_ok(result))
            terminal_hanging(terminal, "check failed: %s: %s", result->name,
                             result_failure(result));
    }
}
