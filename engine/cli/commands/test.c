#include "base/json.h"
#include "base/text.h"
#include "cli/session.h"
#include "cli/spec_files.h"
#include "inspect/rehearsal.h"
#include "policy/load.h"
#include "report/spec_coverage.h"
#include "report/spec_report.h"

struct trial {
    struct session *session;
    const struct spec_format *format;
    const char *filter;
    bool covers;
    double least_percent;
    struct spec_files specs, nearby;
    struct spec_report report;
    struct value_list counts; /* of lines that ran, from each file */
};

static const struct value *failure(struct value_pool *pool, const char *path, const char *name,
                                   const char *message) {
    return json_build(pool, "[{'name':%s,'file':%s,'status':'failed','message':%s}]", name, path, message);
}

/* A file that cannot run, or that holds no case, is one failed case. */
static const struct value *cases_of(struct trial *trial, const char *path) {
    struct value_pool *pool = trial->session->pool;
    struct error error = {0};
    const struct value *request =
        json_build(pool, "{'file':%s,'filter':%s,'coverage':%b}", path, trial->filter, trial->covers);
    const struct value *result = rehearsal_run(pool, request, &error);
    if (!result)
        return failure(pool, path, "the file runs", error.message);
    LIST_PUSH(&trial->counts, value_retain(value_get(result, "coverage")));
    if (value_integer(value_get(result, "listed"), 0) == 0)
        return failure(pool, path, "the file holds a case",
                       text_ends_with(path, "_spec.lua")
                           ? "it has none; write one with it(\"...\", function() ... end)"
                           : "it has none; a rule is tested through its NAME_spec.lua");
    return value_get(result, "cases");
}

static void run_file(struct trial *trial, const char *path) {
    struct spec_report *report = &trial->report;
    size_t first = report->cases.count;
    VALUE_EACH (spec_case, cases_of(trial, path)) {
        const char *status = value_get_text(spec_case, "status");
        LIST_PUSH(&report->cases, spec_case);
        report->passed += text_equal(status, "passed");
        report->failed += text_equal(status, "failed");
        report->pending += text_equal(status, "pending");
    }
    if (trial->format->file && report->cases.count > first)
        trial->format->file(report, path, first);
}

static bool measure(struct trial *trial, struct error *error) {
    struct value_pool *pool = trial->session->pool;
    struct value_list nearby = {0};
    for (size_t i = 0; i < trial->nearby.count; i++)
        LIST_PUSH(&nearby, value_new_string(pool, trial->nearby.items[i]));
    const struct value *request = json_build(pool, "{'runs':%v,'nearby':%v}",
                                             value_new_array(pool, trial->counts.items, trial->counts.count),
                                             value_new_array(pool, nearby.items, nearby.count));
    free(nearby.items);
    const char *file = arguments_text(trial->session->arguments, FLAG_COVERAGE_FILE);
    trial->report.coverage = policy_call_library(pool, "spec.coverage", "summarize", request, error);
    return trial->report.coverage && (!file || spec_coverage_save_lcov(file, trial->report.coverage, error));
}

static bool judge(const struct trial *trial, struct error *error) {
    double percent = spec_coverage_percent(trial->report.coverage);
    /* No message: the total must stay the last line, also where both streams are shown together. */
    if (trial->report.failed > 0)
        return error_set(error, ERROR_FAILED, "%s", "");
    if (trial->report.cases.count == 0)
        return error_set(error, ERROR_FAILED, "no case has \"%s\" in its name", trial->filter);
    return percent >= trial->least_percent ||
           error_set(error, ERROR_FAILED,
                     "the cases ran %.1f%% of the rules' lines, and --min-coverage is %g", percent,
                     trial->least_percent);
}

static bool run_files(struct trial *trial, struct error *error) {
    for (size_t i = 0; i < trial->specs.count; i++)
        run_file(trial, trial->specs.items[i]);
    bool measured = !trial->covers || measure(trial, error);
    trial->format->end(&trial->report);
    return measured && judge(trial, error);
}

/* Each path must hold a spec, so that a mistyped one cannot pass beside a right one. */
static bool find_files(struct trial *trial, const char *path, struct error *error) {
    size_t found = 0;
    if (!spec_files_add(&trial->specs, path, "_spec.lua", &found, error))
        return false;
    if (found == 0)
        return error_set(error, ERROR_FAILED, "there is no *_spec.lua file under \"%s\"", path);
    return !trial->covers || spec_files_add(&trial->nearby, path, ".lua", &found, error);
}

static bool parse_percent(const char *text, double *percent, struct error *error) {
    char *end = NULL;
    *percent = strtod(text, &end);
    return (end != text && (!*end || text_equal(end, "%")) && *percent >= 0 && *percent <= 100) ||
           error_set(error, ERROR_INPUT, "--min-coverage takes a number from 0 to 100, not \"%s\"", text);
}

static bool test(struct session *session, struct error *error) {
    const struct arguments *arguments = session->arguments;
    const char *least = arguments_text(arguments, FLAG_MIN_COVERAGE);
    struct trial trial = {
        .session = session,
        .format = spec_format_named(arguments_text(arguments, FLAG_OUTPUT)),
        .filter = arguments_have(arguments, FLAG_FILTER) ? arguments_text(arguments, FLAG_FILTER) : "",
        .covers = least || arguments_have(arguments, FLAG_COVERAGE) ||
                  arguments_have(arguments, FLAG_COVERAGE_FILE),
        .report = {.printer = session->printer, .all = arguments_have(arguments, FLAG_ALL)},
    };
    bool ready = (!least || parse_percent(least, &trial.least_percent, error)) &&
                 (arguments->operands.count > 0 || find_files(&trial, ".", error));
    for (size_t i = 0; ready && i < arguments->operands.count; i++)
        ready = find_files(&trial, arguments->operands.items[i], error);
    bool passed = ready && run_files(&trial, error);
    spec_files_clear(&trial.specs);
    spec_files_clear(&trial.nearby);
    free(trial.report.cases.items);
    free(trial.counts.items);
    return passed;
}

const struct command command_test = {
    .name = "test",
    .operands = "[PATH...]",
    .most_operands = SIZE_MAX,
    .summary = "Run the specs of rules and policies",
    .description =
        "It runs every *_spec.lua file under the paths, or under this folder. It needs no cluster.",
    .examples = "ebbtide test\n"
                "ebbtide test stale-debug_spec.lua --filter young --all\n"
                "ebbtide test --min-coverage 100 -o junit > report.xml",
    .flags = TAKES(FILTER) | TAKES(COVERAGE) | TAKES(COVERAGE_FILE) | TAKES(MIN_COVERAGE) | TAKES(OUTPUT) |
             TAKES(ALL),
    .output = {"table|tap|junit|json", "table"},
    .run = test,
};
