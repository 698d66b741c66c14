#include "moves/review.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "cluster/pod_facts.h"
#include "moves/replacements.h"

#include <math.h>
#include <string.h>

enum {
    FRESH_SECONDS = 5,
    WITNESS_SECONDS = 60,
    REQUEST_SECONDS = 60,  /* after which the API server gives a request up */
    FORGIVEN_RESTARTS = 2, /* that a replacement may have had when it is first seen available */
    PROBATION_SECONDS = 10 * 60,
    DAY = 24 * 3600,
};

struct reviewer {
    struct state *state;
    struct replacements replacements;
    const struct snapshot *snapshot;
    double now;       /* as far as the snapshot can speak of it */
    struct map crews; /* of open moves: by a workload's key and a controller's UID, to a value_list of pods */
    struct map namespaces; /* those of open moves */
    struct review review;
};

static void step(struct reviewer *reviewer, struct move *move, struct move_event event) {
    move_step(move, &event, reviewer->now);
}

static const char *kept(const struct reviewer *reviewer, char *text) {
    const char *copy = value_text(value_new_string(reviewer->state->pool, text));
    free(text);
    return copy;
}

void review_book(struct state *state, struct move *record, enum move_outcome outcome) {
    move_step(record, &(struct move_event){EVENT_ANSWERED, .result = WORLD_ACCEPTED}, record->sent_at);
    record->outcome = outcome;
    record->deadline += record->baseline.delay;
    LIST_PUSH(&state->past, past_row_of(record));
    if (record->counted)
        breaker_hear_eviction(&state->breaker, record, record->sent_at);
}

static bool stays(const struct value *pod) {
    return pod && !VALUE_PATH(pod, "metadata", "deletionTimestamp") && !pod_has_finished(pod);
}

/* Its run has fallen silent, and only the pod can tell whether it was sent. */
static void take_over(struct reviewer *reviewer, struct move *move) {
    const struct value *pod = replacements_old_pod(reviewer->snapshot, move);
    bool migrates =
        VALUE_PATH(pod, "metadata", "annotations", "descheduler.alpha.kubernetes.io/eviction-in-progress");
    if (pod && !VALUE_PATH(pod, "metadata", "deletionTimestamp") && !migrates)
        step(reviewer, move, (struct move_event){.kind = EVENT_STAYED});
    else
        review_book(reviewer->state, move, migrates ? OUTCOME_MIGRATING : OUTCOME_EVICTED);
}

/* Nothing was evicted. The workload is whole, but that must not pass for a recovery. */
static void undo(struct reviewer *reviewer, struct move *move) {
    struct state *state = reviewer->state;
    struct back_off_news news = {
        {move->namespace, move->workload.kind, move->workload.name, move->node, .undone = true},
        .time = reviewer->now};
    past_forget(&state->past, move);
    if (move->futile)
        back_off_apply(&state->back_offs, state->pool, &news);
    move->phase = MOVE_REFUSED;
    if (move->late)
        LIST_PUSH(&reviewer->review.overdue, *move);
}

/* A pod that a silent run still holds is put back. */
static void end_claim(struct reviewer *reviewer, struct move *move) {
    move->claim = NULL;
    if (move->phase == MOVE_RECORDED) {
        take_over(reviewer, move);
    } else if (move->method == METHOD_SURGE && stays(replacements_old_pod(reviewer->snapshot, move))) {
        move->hold = HOLD_OVER;
        move->late = move->futile = move->phase != MOVE_READY && reviewer->now >= move->deadline &&
                                    reviewer->now < replacements_available_at(reviewer->snapshot, move);
    } else if (!move->outcome) {
        move->outcome = OUTCOME_EVICTED;
    }
}

static bool is_open(const struct move *move) {
    return move->phase == MOVE_EVICTED || move->phase == MOVE_PLACED || move->phase == MOVE_OVERDUE;
}

static const char *controller_uid(const struct move *move) {
    return value_get_text(controllers_among(move->owners), "uid");
}

static void open_crew(struct reviewer *reviewer, const char *key) {
    void **crew = map_place(&reviewer->crews, key);
    *crew = *crew ? *crew : memory_zeroed(1, sizeof(struct value_list));
}

/* The crews of the pods that have one namespace and one controller. Either may be NULL. */
struct kin {
    const char *namespace;
    struct value_list *of_workload, *of_controller;
};

static struct kin find_kin(const struct reviewer *reviewer, const char *namespace,
                           const struct value *owner) {
    if (!map_get(&reviewer->namespaces, namespace))
        return (struct kin){.namespace = namespace};
    const struct value *top = replacements_top(reviewer->snapshot, namespace, owner);
    char *key = move_workload_key(&(struct move){
        .namespace = namespace, .workload = {value_get_text(top, "kind"), value_get_text(top, "name")}});
    struct kin kin = {namespace, map_get(&reviewer->crews, key),
                      map_get(&reviewer->crews, value_get_text(owner, "uid"))};
    free(key);
    return kin;
}

/* Fills the crews, and returns those of their pods that were created since that time. Replicas share the
 * reference to their controller, so each is followed once. */
static struct value_list enlist(struct reviewer *reviewer, double since) {
    struct value_list all = snapshot_peek(reviewer->snapshot, "v1/Pod"), young = {0};
    const struct pod_facts *facts = snapshot_peek_facts(reviewer->snapshot);
    struct map known = {0};
    for (size_t i = 0; i < all.count && reviewer->crews.count > 0; i++) {
        const struct value *pod = all.items[i], *owner = pod_facts_value(pod, facts[i].owner);
        const char *namespace = pod_facts_text(pod, facts[i].namespace);
        if (!owner)
            continue;
        struct kin **place = (struct kin **)map_place_address(&known, owner), *kin = *place;
        if (!kin || kin->namespace != namespace) {
            kin = *place = kin ? kin : memory_zeroed(1, sizeof *kin);
            *kin = find_kin(reviewer, namespace, owner);
        }
        if (kin->of_workload)
            LIST_PUSH(kin->of_workload, pod);
        if (kin->of_controller)
            LIST_PUSH(kin->of_controller, pod);
        if ((kin->of_workload || kin->of_controller) && (double)facts[i].created_at >= since)
            LIST_PUSH(&young, pod);
    }
    map_clear(&known, free);
    return young;
}

static int compare_oldest_first(const void *left_pointer, const void *right_pointer) {
    const struct value *left = value_get(*(const struct value *const *)left_pointer, "metadata");
    const struct value *right = value_get(*(const struct value *const *)right_pointer, "metadata");
    int order = strcmp(value_get_text(left, "creationTimestamp"), value_get_text(right, "creationTimestamp"));
    return order ? order : strcmp(value_get_text(left, "name"), value_get_text(right, "name"));
}

/* Tells whether the pod was still free. */
static bool claim(struct map *claimed, const struct value *pod) {
    void **place = map_place(claimed, value_get_text(value_get(pod, "metadata"), "uid"));
    bool was_free = !*place;
    *place = claimed;
    return was_free;
}

static void meet(struct reviewer *reviewer, const struct value *pod) {
    struct move_event event;
    struct move *move = replacements_match(&reviewer->replacements, pod, &event);
    if (!move)
        return;
    step(reviewer, move, event);
    move->landed = event.node;
    past_note_landing(&reviewer->state->past, move);
}

/* Of the pods that came after an eviction, the first is its replacement. */
static void meet_pods(struct reviewer *reviewer) {
    struct map claimed = {0};
    double since = INFINITY;
    LIST_EACH (move, &reviewer->state->moves) {
        if (move->replacement_uid)
            *map_place(&claimed, move->replacement_uid) = move;
        if (!is_open(move))
            continue;
        char *key = move_workload_key(move);
        open_crew(reviewer, key);
        open_crew(reviewer, controller_uid(move));
        free(key);
        *map_place(&reviewer->namespaces, move->namespace) = move;
        since = move->replacement_uid ? since : fmin(since, move_replaced_since(move));
    }
    struct value_list pods = enlist(reviewer, since);
    LIST_EACH (move, &reviewer->state->moves) {
        const struct value *namesake =
            is_open(move) ? snapshot_get(reviewer->snapshot, "v1/Pod", move->namespace, move->name) : NULL;
        if (controllers_reference(namesake))
            LIST_PUSH(&pods, namesake);
    }
    LIST_KEEP(&pods, (double)object_created_at(*item) >= since && claim(&claimed, *item));
    if (pods.count > 1)
        qsort(pods.items, pods.count, sizeof(const struct value *), compare_oldest_first);
    LIST_EACH (pod, &pods)
        meet(reviewer, *pod);
    free(pods.items);
    map_clear(&claimed, NULL);
    map_clear(&reviewer->namespaces, NULL);
}

/* A process that may not read ReplicaSets knows the workload by another name. */
static const struct value_list *crew_of(const struct reviewer *reviewer, const struct move *move) {
    static const struct value_list nobody;
    char *key = move_workload_key(move);
    const struct value_list *crew = map_get(&reviewer->crews, key);
    free(key);
    crew = crew && crew->count > 0 ? crew : map_get(&reviewer->crews, controller_uid(move));
    return crew ? crew : &nobody;
}

static const struct value *workload_of(const struct reviewer *reviewer, const struct move *move) {
    const char *type = move->baseline.type;
    return type ? snapshot_get(reviewer->snapshot, type, move->namespace, move->workload.name) : NULL;
}

/* -1 if no controller says. */
static int64_t wanted_pods(const struct reviewer *reviewer, const struct move *move) {
    const struct value *workload = workload_of(reviewer, move);
    if (!move->baseline.type || !snapshot_has(reviewer->snapshot, move->baseline.type))
        return -1;
    if (!workload || VALUE_PATH(workload, "metadata", "deletionTimestamp"))
        return 0;
    return value_integer(VALUE_PATH(workload, "spec", "replicas"), -1);
}

static bool is_whole(const struct reviewer *reviewer, const struct move *move) {
    int64_t wanted = wanted_pods(reviewer, move), missing = wanted < 0 ? move->baseline.sound : wanted;
    double min_ready = move->baseline.min_ready;
    const struct value_list *crew = crew_of(reviewer, move);
    /* The newest pods come last, and are the likeliest to settle it. */
    for (size_t left = crew->count; missing > 0 && (int64_t)left >= missing;) {
        const struct value *pod = crew->items[--left];
        double at = pod_available_at(pod, min_ready);
        bool succeeded = wanted < 0 && value_is_text(VALUE_PATH(pod, "status", "phase"), "Succeeded");
        missing -= !text_equal(VALUE_TEXT(pod, "metadata", "uid"), move->uid) &&
                   (succeeded || (min_ready ? at <= reviewer->now : isfinite(at)));
    }
    return missing <= 0;
}

static bool is_migrating(const struct reviewer *reviewer, const struct move *move) {
    const struct value *old = replacements_old_pod(reviewer->snapshot, move);
    return move->outcome == OUTCOME_MIGRATING && reviewer->now < move->sent_at + DAY &&
           (stays(replacements_new_pod(reviewer->snapshot, move)) ||
            VALUE_PATH(old, "metadata", "annotations",
                       "descheduler.alpha.kubernetes.io/eviction-in-progress"));
}

static void succeed(struct reviewer *reviewer, struct move *move, struct move_event event) {
    step(reviewer, move, event);
    if (move->counted)
        breaker_hear_success(&reviewer->state->breaker, move,
                             event.ready_at ? event.ready_at : reviewer->now);
    move->restarts = move->restarts < FORGIVEN_RESTARTS ? move->restarts : FORGIVEN_RESTARTS;
    if (move->ready_at)
        LIST_PUSH(&reviewer->review.ready, *move);
    move->deadline = move->ready_at + PROBATION_SECONDS;
    move->group = (struct move_lane){0};
}

static void fail(struct reviewer *reviewer, struct move *move, const char *detail) {
    step(reviewer, move, (struct move_event){EVENT_FAILED, .detail = detail});
    move->deadline = reviewer->now;
    LIST_PUSH(&reviewer->review.overdue, *move);
}

/* A ReplicaSet that is scaled down deletes its unready pod, which says nothing of whether pods start. */
static void become_whole(struct reviewer *reviewer, struct move *move) {
    bool renewed = false;
    LIST_EACH (pod, crew_of(reviewer, move))
        renewed = renewed ||
                  ((object_is_ready(*pod) || pod_has_finished(*pod)) &&
                   (double)object_created_at(*pod) >= fmin(move_replaced_since(move), floor(move->sent_at)));
    if (renewed)
        succeed(reviewer, move, (struct move_event){.kind = EVENT_READY});
    else
        move->phase = MOVE_DONE;
}

static const char *lateness(const struct reviewer *reviewer, const struct move *move) {
    const char *cause = replacements_trouble(reviewer->snapshot, move);
    struct units_text patience = duration_format(move->patience);
    if (!move->replacement)
        return kept(reviewer, text_format("no replacement got a node within %s", patience.text));
    return kept(reviewer, text_format("its replacement %s was not %s within %s%s%.60s%s", move->replacement,
                                      move->baseline.min_ready ? "available" : "Ready", patience.text,
                                      cause ? " (" : "", cause ? cause : "", cause ? ")" : ""));
}

/* Nobody looked in time, and no controller says whether the workload has since ended or shrunk by itself. */
static bool is_unwitnessed(const struct reviewer *reviewer, const struct move *move) {
    LIST_EACH (pod, crew_of(reviewer, move))
        if (stays(*pod) && !object_is_ready(*pod))
            return false;
    return wanted_pods(reviewer, move) < 0 && reviewer->now >= move->deadline + WITNESS_SECONDS;
}

/* Whether a surge has failed is for its run to say. */
static void judge_held(struct reviewer *reviewer, struct move *move) {
    struct move_event event = {0};
    if (replacements_next_event(&reviewer->replacements, move, reviewer->now, &event) &&
        event.kind == EVENT_READY)
        succeed(reviewer, move, event);
}

static void judge_awaited(struct reviewer *reviewer, struct move *move) {
    if (!move->left && stays(replacements_old_pod(reviewer->snapshot, move))) {
        bool lost = move->outcome == OUTCOME_FAILED && reviewer->now >= move->sent_at + REQUEST_SECONDS;
        if ((lost || reviewer->now >= move->deadline) && !is_migrating(reviewer, move))
            step(reviewer, move, (struct move_event){.kind = EVENT_STAYED});
        return;
    }
    struct move_event event = {0};
    bool news = false;
    while ((news = replacements_next_event(&reviewer->replacements, move, reviewer->now, &event)) &&
           event.kind == EVENT_LEFT)
        step(reviewer, move, event);
    if (news && event.kind == EVENT_READY)
        succeed(reviewer, move, event);
    else if ((news && event.kind == EVENT_UNWANTED) || wanted_pods(reviewer, move) == 0)
        move->phase = MOVE_DONE;
    else if (is_whole(reviewer, move))
        become_whole(reviewer, move);
    else if (news)
        fail(reviewer, move, event.detail);
    else if (reviewer->now >= move->deadline) {
        move->counted = move->counted && !is_unwitnessed(reviewer, move);
        fail(reviewer, move, lateness(reviewer, move));
    }
}

/* A container keeps only its last end. One that still crashes is taken to have begun in time. */
static bool has_crashed(const struct move *move, const struct value *pod) {
    double ended_at = 0;
    VALUE_EACH (container, VALUE_PATH(pod, "status", "containerStatuses"))
        ended_at =
            fmax(ended_at,
                 (double)timestamp_of(VALUE_PATH(container, "lastState", "terminated", "finishedAt"), 0));
    return stays(pod) && (pod_is_crash_looping(&(struct pod){.object = pod}) ||
                          (replacements_restarts(pod) > move->restarts && ended_at <= move->deadline));
}

/* After a crash the workload is whole only once its pods have lasted. */
static void judge_ready(struct reviewer *reviewer, struct move *move) {
    if (has_crashed(move, replacements_new_pod(reviewer->snapshot, move))) {
        move->baseline.min_ready = fmax(move->baseline.min_ready, PROBATION_SECONDS);
        fail(reviewer, move,
             kept(reviewer, text_format("its replacement %s crashed after it was Ready", move->replacement)));
    } else if (reviewer->now >= move->deadline) {
        move->phase = MOVE_DONE;
    }
}

static void judge_overdue(struct reviewer *reviewer, struct move *move) {
    int64_t wanted = wanted_pods(reviewer, move);
    struct move_event event = {0};
    move->left = true;
    bool unwanted = wanted < 0 &&
                    replacements_next_event(&reviewer->replacements, move, reviewer->now, &event) &&
                    event.kind == EVENT_UNWANTED;
    if (wanted == 0 || unwanted || (wanted < 0 && reviewer->now >= move->deadline + DAY))
        move->phase = MOVE_DONE;
    else if (is_whole(reviewer, move))
        become_whole(reviewer, move);
}

/* One record speaks for a workload, with the most pods that it is known to have had. */
static void merge_overdue(struct state *state) {
    LIST_EACH (move, &state->moves) {
        struct move *first = move->phase == MOVE_OVERDUE ? state_overdue(state, move) : move;
        if (first == move)
            continue;
        first->baseline.sound =
            move->baseline.sound > first->baseline.sound ? move->baseline.sound : first->baseline.sound;
        first->baseline.min_ready = fmax(first->baseline.min_ready, move->baseline.min_ready);
        first->counted = first->counted || move->counted;
        move->phase = MOVE_DONE;
    }
}

static void free_crew(void *crew) {
    free(((struct value_list *)crew)->items);
    free(crew);
}

/* Failures are told last: one review may cover an hour, and a deadline comes later than a start. */
struct review review_moves(struct state *state, const struct snapshot *snapshot, double proven_at,
                           double now) {
    struct reviewer reviewer = {state,
                                {.snapshot = snapshot, .moves = &state->moves, .pool = state->pool},
                                snapshot,
                                .now = fmin(now, proven_at + FRESH_SECONDS)};
    if (!snapshot_has(snapshot, "v1/Pod"))
        return reviewer.review;
    bool was_open = state->breaker.opened_at > 0;
    LIST_EACH (move, &state->moves)
        if (move->phase == MOVE_RECORDED && !move_is_claimed(move, proven_at))
            end_claim(&reviewer, move);
    meet_pods(&reviewer);
    LIST_EACH (move, &state->moves) {
        if (move->claim && move_is_spent(move) && !move->hold && !move_is_claimed(move, proven_at))
            end_claim(&reviewer, move);
        if (move->hold == HOLD_OVER)
            undo(&reviewer, move);
        bool followed = move->serving || move->group.name;
        if (move_is_spent(move) && !followed && !move->claim)
            move->phase = MOVE_DONE;
        if (move->claim && (move->method == METHOD_SURGE || !followed)) {
            judge_held(&reviewer, move);
            continue;
        }
        if (move->phase == MOVE_OVERDUE)
            judge_overdue(&reviewer, move);
        if (move->phase == MOVE_EVICTED || move->phase == MOVE_PLACED)
            judge_awaited(&reviewer, move);
        if (move->phase == MOVE_READY)
            judge_ready(&reviewer, move);
    }
    LIST_EACH (move, &reviewer.review.overdue)
        if (move->counted)
            breaker_hear_failure(&state->breaker, state->pool, move, reviewer.now);
    merge_overdue(state);
    LIST_EACH (move, &state->moves)
        if (move->outcome)
            LIST_PUSH(&reviewer.review.sent, *move);
    map_clear(&reviewer.crews, free_crew);
    reviewer.review.opened = !was_open && state->breaker.opened_at;
    reviewer.review.closed = was_open && !state->breaker.opened_at;
    return reviewer.review;
}

void review_clear(struct review *review) {
    free(review->ready.items);
    free(review->sent.items);
    free(review->overdue.items);
    *review = (struct review){0};
}
