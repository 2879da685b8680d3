#include "report/compare/profiles.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"

struct label wording_time_difference(const struct time_change *change)
{
    double difference = change->new_s - change->base_s;
    return label_printf("%c%s ±%s", difference < 0 ? '-' : '+',
                        format_value(fabs(difference), "s").s,
                        format_value(change->error_s, "s").s);
}

char *wording_changed_function(const struct time_change *change)
{
    return change->caller ? alloc_printf("%s, called from %s", change->function, change->caller)
                          : alloc_printf("%s", change->function);
}

char *wording_time_change(const struct time_change *change)
{
    char *function = change->function ? wording_changed_function(change) : NULL;
    char *text = alloc_printf(
        "%s: %s → %s (%s), %.0f%% → %.0f%% of the time%s%s", function ? function : change->cause,
        format_value(change->base_s, "s").s, format_value(change->new_s, "s").s,
        wording_time_difference(change).s, change->base_share, change->new_share,
        function ? ", mostly " : "", function ? change->cause : "");
    free(function);
    return text;
}

char *wording_profile_note(const struct profile_changes *changes)
{
    if (changes->obstacle)
        return alloc_printf("Causes and functions were not compared: %s.", changes->obstacle);
    bool is_scaled = fabs(changes->base_scale - 1) > 0.01;
    return alloc_printf(
        "%s%s",
        changes->count ? "These times are estimated from one run of each. The ± is the "
                         "sampling error, and leaves out the variation between runs."
                       : "No cause or function changed by more than the sampling error.",
        is_scaled ? " The base's times are scaled to the length of the new run." : "");
}

static json_t *change_to_json(const struct time_change *change)
{
    json_t *json = json_object();
    double difference = change->new_s - change->base_s;
    if (change->function) {
        fields_set_text(json, "function", change->function);
        fields_set_text(json, "caller", change->caller);
    }
    fields_set_text(json, "cause", change->cause);
    fields_set_real(json, "base", change->base_s);
    fields_set_real(json, "new", change->new_s);
    fields_set_real(json, "difference", difference);
    fields_set(json, "ci95",
               json_pack("[oo]", json_figure(difference - change->error_s),
                         json_figure(difference + change->error_s)));
    fields_set_text(json, "unit", "s");
    fields_set_text(json, "source", source_names[SOURCE_ESTIMATED]);
    fields_set_real(json, "base_share", change->base_share);
    fields_set_real(json, "new_share", change->new_share);
    return json;
}

json_t *profile_changes_to_json(const struct profile_changes *changes)
{
    json_t *json = json_object(), *causes = json_array(), *functions = json_array();
    for (size_t i = 0; i < changes->count; i++)
        json_array_append_new(changes->items[i].function ? functions : causes,
                              change_to_json(&changes->items[i]));
    fields_set_text(json, "name", changes->name);
    if (changes->obstacle)
        fields_set_text(json, "not_compared", changes->obstacle);
    fields_set_real(json, "base_scale", changes->base_scale);
    fields_set(json, "causes", causes);
    fields_set(json, "functions", functions);
    return json;
}
