#include "policy/load.h"

#include "base/json.h"
#include "base/text.h"
#include "script/isolation.h"
#include "script/library.h"

struct errand {
    struct script_library_call call;
    const struct value *answer;
};

static void print_line(void *context, const char *text) {
    (void)context;
    char *printable = text_printable(text);
    fprintf(stderr, "%s\n", printable);
    free(printable);
}

static void work(void *context, struct watchdog *watchdog, FILE *out) {
    const struct errand *errand = context;
    struct value_pool *pool = value_pool_new();
    struct script_setting setting = {.watchdog = watchdog, .print = print_line};
    struct error error = {0};
    const struct value *result = script_library_run(pool, &errand->call, &setting, &error);
    if (result)
        json_print(out, "{'result':%v}\n", result);
    else
        json_print(out, "{'kind':%d,'message':%s}\n", (int)error.kind, error.message);
    value_pool_free(pool);
}

static void receive(void *context, const struct value *record) {
    ((struct errand *)context)->answer = record;
}

const struct value *policy_call(struct value_pool *pool, struct script_library_call call, struct pulse *pulse,
                                struct error *error) {
    struct errand errand = {.call = call};
    struct isolation_job job = {.work = work, .receive = receive, .context = &errand, .pulse = pulse};
    const struct value *result = NULL;
    if (!isolation_run(pool, &job, error))
        error->kind = job.hung ? ERROR_INPUT : error->kind;
    else if (!(result = value_retain(value_get(errand.answer, "result"))))
        error_set(error, (enum error_kind)value_integer(value_get(errand.answer, "kind"), ERROR_FAILED), "%s",
                  value_text_or(value_get(errand.answer, "message"), "the Lua library gave no answer"));
    value_release(pool, errand.answer);
    return result;
}

const struct value *policy_call_library(struct value_pool *pool, const char *module, const char *function,
                                        const struct value *argument, struct error *error) {
    return policy_call(pool, (struct script_library_call){module, function, argument, NULL}, NULL, error);
}

void policy_log_warnings(const struct value *result, struct log *log) {
    VALUE_EACH (warning, value_get(result, "warnings"))
        log_warning(log, "%s", value_text_or(warning, ""));
}

const struct value *policy_load(struct value_pool *pool, const struct value *request, struct pulse *pulse,
                                struct error *error) {
    return policy_call(pool, (struct script_library_call){"policy", "load", request, NULL}, pulse, error);
}

const struct value *policy_join_needs(struct value_pool *pool, const struct value *first,
                                      const struct value *second, struct error *error) {
    return policy_call_library(pool, "policy.needs", "join",
                               json_build(pool, second ? "[%v,%v]" : "[%v]", first, second), error);
}
