#include "simulation/simulation.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "script/rule.h"
#include "simulation/assumptions.h"
#include "simulation/summary.h"
#include "simulation/what_if.h"

#include <math.h>
#include <string.h>

enum {
    CONNECT_SECONDS = 1, /* that model_connect() takes */
    BAR_WIDTH = 24,
};

static const char home[] = "ebbtide";

struct simulation {
    struct simulation_input *input; /* its period is cut if the simulation ends early */
    struct model *model;
    struct transcript transcript;
    double start;
};

struct appointment {
    struct simulation *simulation;
    const struct what_if *what_if;
};

static double elapsed(const struct simulation *simulation) {
    return simulation->transcript.world->now(simulation->transcript.world) - simulation->start;
}

static void show_progress(const struct simulation *simulation) {
    static const char done[] = "########################", left[] = "........................";
    double share = fmin(1, fmax(0, elapsed(simulation) / simulation->input->period));
    int marks = (int)(share * BAR_WIDTH);
    log_progress(simulation->input->log, "simulating [%.*s%.*s] %.0f%%, run %d, %zu moves", marks, done,
                 BAR_WIDTH - marks, left, 100 * share, simulation->transcript.run,
                 simulation->transcript.rows.count);
}

/* The audience's context is the transcript. */
static double on_wait(void *context, const struct ledger *ledger) {
    (void)ledger;
    show_progress(
        (const struct simulation *)((const char *)context - offsetof(struct simulation, transcript)));
    return INFINITY;
}

static void keep_appointment(void *context, struct model *model) {
    const struct appointment *appointment = context;
    struct transcript *transcript = &appointment->simulation->transcript;
    char *told = what_if_apply(appointment->what_if, model);
    transcript->what_if_at = appointment->simulation->start + appointment->what_if->after;
    transcript_note(transcript, "what-if", told);
    free(told);
}

/* A saved snapshot has the back-offs, and nothing else of the state. */
static const struct value *state_from(const struct snapshot *snapshot, double now) {
    struct state state;
    struct value_list records = snapshot_list(snapshot, SNAPSHOT_BACK_OFF_KIND);
    state_read(&state, NULL, home, &(struct error){0});
    LIST_EACH (record, &records)
        LIST_PUSH(&state.back_offs, back_off_from_published(*record));
    const struct value *data = state_write(&state, snapshot->pool, NULL, now);
    state_clear(&state);
    free(records.items);
    return data;
}

/* A run tells pods apart by their UIDs, which a file that was written by hand may lack or repeat. */
static struct snapshot *with_uids(const struct snapshot *given) {
    struct snapshot *snapshot = snapshot_copy(given);
    struct value_pool *pool = snapshot->pool;
    struct value_list pods = snapshot_list(given, "v1/Pod");
    struct map seen = {0};
    LIST_EACH (pod, &pods) {
        const struct value *metadata = value_get(*pod, "metadata");
        void **known = map_place(&seen, value_get_text(metadata, "uid"));
        if (*known || !*value_get_text(metadata, "uid")) {
            char *uid = text_format("%s/%s", object_namespace(*pod), value_get_text(metadata, "name"));
            const struct value *named = value_with(
                pool, *pod, "metadata", value_with(pool, metadata, "uid", value_new_string(pool, uid)));
            snapshot_put(snapshot, snapshot_declare(snapshot, "v1/Pod"), named, &(struct error){0});
            value_release(pool, named);
            free(uid);
        }
        *known = &seen;
    }
    map_clear(&seen, NULL);
    free(pods.items);
    return snapshot;
}

static void open_model(struct simulation *simulation) {
    const struct simulation_input *input = simulation->input;
    struct snapshot *snapshot = with_uids(input->question.snapshot);
    const struct policy policy = policy_read(input->question.policy);
    struct model_settings settings = {.seed = input->seed,
                                      .now = simulation->start,
                                      .scheduler = policy.scheduler,
                                      .webhook = policy.steers_exactly ? home : NULL};
    transcript_hook(&simulation->transcript, &settings);
    simulation->model = model_new(snapshot, &settings);
    simulation->transcript.world = model_world(simulation->model);
    const struct value *data =
        input->state ? value_retain(input->state) : state_from(snapshot, simulation->start);
    model_put(
        simulation->model,
        json_build(snapshot->pool,
                   "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'namespace':%s,'name':%s},'data':%v}",
                   home, STATE_CONFIG_MAP, data));
    value_release(snapshot->pool, data);
    snapshot_free(snapshot);
}

static void note_failure(struct transcript *transcript, const char *why) {
    transcript->failed = true;
    transcript_note(transcript, "run-failed", why);
}

/* Such a rule would use up its time again in every run, and that time is real. */
static bool has_slow_rule(const struct transcript *transcript) {
    LIST_EACH (error, &transcript->errors) {
        const char *message = value_get_text(*error, "message");
        if (strstr(message, SCRIPT_TOO_SLOW) || strstr(message, SCRIPT_HUNG))
            return true;
    }
    return false;
}

/* Each run is a new process, and knows only what the state tells it. */
static void run_once(struct simulation *simulation) {
    struct transcript *transcript = &simulation->transcript;
    char *token = text_format("%016x", ++transcript->run);
    struct keeper keeper = {.namespace = text_copy(home)};
    struct executor_input input = {.world = model_connect(simulation->model),
                                   .question = simulation->input->question,
                                   .audience = transcript_audience(transcript),
                                   .token = token,
                                   .keeper = &keeper,
                                   .evictions_per_second = simulation->input->evictions_per_second};
    input.question.tells_renewals = true;
    input.audience.waits = on_wait;
    double began_at = simulation->start + elapsed(simulation);
    struct plan report = {0};
    struct error error = {0};
    if (!executor_run(&input, &report, &error))
        note_failure(transcript, error.message);
    transcript_end_run(transcript, &report, began_at);
    plan_free(&report);
    keeper_clear(&keeper);
    free(token);
}

/* A run that outlasts the interval has the next one start when it ends, and the others that it missed not at
 * all. */
static void run_all(struct simulation *simulation) {
    double interval = simulation->input->interval;
    for (double due = 0; fmax(due, elapsed(simulation)) < simulation->input->period;) {
        model_idle(simulation->model, fmax(0, due - CONNECT_SECONDS - elapsed(simulation)));
        due = (floor(fmax(due, elapsed(simulation)) / interval) + 1) * interval;
        run_once(simulation);
        show_progress(simulation);
        if (has_slow_rule(&simulation->transcript)) {
            note_failure(&simulation->transcript,
                         "a rule was stopped for its time, so the simulation ends here");
            simulation->input->period = fmin(simulation->input->period, floor(elapsed(simulation)) + 1);
            break;
        }
    }
    model_idle(simulation->model, fmax(0, simulation->input->period - elapsed(simulation)));
    log_progress_end(simulation->input->log);
}

bool simulation_check(const struct simulation_input *input, struct error *error) {
    if (input->period < 1 || input->period > SIMULATION_MOST_DAYS * 24 * 3600)
        return error_set(error, ERROR_INPUT, "a simulation lasts from 1s to %dd", SIMULATION_MOST_DAYS);
    if (input->interval < 1 || input->interval != floor(input->interval))
        return error_set(error, ERROR_INPUT, "the interval must be whole seconds, at least 1s");
    return input->period / input->interval <= SIMULATION_MOST_RUNS ||
           error_set(error, ERROR_INPUT, "that is %.0f runs, and the most is %d; make the interval longer",
                     ceil(input->period / input->interval), SIMULATION_MOST_RUNS);
}

static const struct value *simulate(struct value_pool *pool, struct simulation_input *input,
                                    const struct what_if_list *what_ifs) {
    struct simulation simulation = {.input = input, .start = (double)input->question.now};
    struct cluster *first = cluster_new(input->question.snapshot, input->question.now);
    struct appointment *appointments = memory_zeroed(what_ifs->count, sizeof *appointments);
    transcript_open(&simulation.transcript, pool, input->question.policy, first);
    open_model(&simulation);
    for (size_t i = 0; i < what_ifs->count; i++) {
        appointments[i] = (struct appointment){&simulation, &what_ifs->items[i]};
        model_at(simulation.model, simulation.start + what_ifs->items[i].after, keep_appointment,
                 &appointments[i]);
    }
    run_all(&simulation);
    struct cluster *last = cluster_new(model_truth(simulation.model), input->question.now);
    const struct value *result = value_amend(pool, summary_make(&simulation.transcript, input, first, last),
                                             "assumptions", assumptions_list(pool, input, simulation.model));
    cluster_free(last);
    cluster_free(first);
    model_free(simulation.model);
    transcript_close(&simulation.transcript);
    free(appointments);
    return result;
}

const struct value *simulation_run(struct value_pool *pool, const struct simulation_input *input,
                                   struct error *error) {
    struct what_if_list what_ifs = {0};
    bool sound = simulation_check(input, error) &&
                 what_if_read(&what_ifs, input->what_ifs, input->question.snapshot, input->period, error);
    struct simulation_input own = *input;
    const struct value *result = sound ? simulate(pool, &own, &what_ifs) : NULL;
    what_if_clear(&what_ifs);
    return result;
}
