/* mb doctor: what stands between this machine and a good measurement. */
#include "doctor/doctor.h"
#include "cmd/cli/cli.h"
#include "report/views.h"
#include "result/json.h"

enum {
    KEY_JSON = CLI_FIRST_KEY
};

static const struct argp_option option_table[] = {
    {"json", KEY_JSON, NULL, 0, "Print the checks as JSON"},
    {0},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    if (key != KEY_JSON)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

static const struct argp doctor_argp = {
    option_table, parse_option, NULL,
    "Says what stands between this machine and a good measurement, each with the command that "
    "fixes it. It changes nothing."};

static int run(int argc, char **argv)
{
    bool json = false;
    json_t *diagnosis;
    struct error err;
    cli_parse(&command_doctor, 0, argc, argv, &json);
    if (doctor_examine(&diagnosis, &err) < 0)
        return cli_fail(&err);
    struct terminal terminal = terminal_on(stdout, false);
    if (json)
        json_print(stdout, diagnosis);
    else
        text_doctor(&terminal, diagnosis);
    json_decref(diagnosis);
    return 0;
}

const struct command command_doctor = {"doctor", "what spoils measurements here, and the fixes",
                                       &doctor_argp, run};
