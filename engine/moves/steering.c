#include "moves/steering.h"

#include "base/text.h"
#include "base/units.h"
#include "moves/taints.h"

#include <math.h>
#include <string.h>

enum {
    RENEW_SECONDS = 10,
    LOWER_SECONDS = 20, /* within a pod's usual grace period */
};

/* Nothing acknowledges a taint, and the scheduler hears of nodes and of pods in no fixed order. */
static const double notice_seconds = 0.25;
static const double retry_seconds = 0.5;

static double now_of(const struct steering *steering) {
    return steering->world->now(steering->world);
}

static struct value_pool *pool_of(const struct steering *steering) {
    return steering->world->snapshot->pool;
}

static void forget_leftovers(struct steering *steering) {
    while (steering->leftovers.count > 0)
        value_release(pool_of(steering), steering->leftovers.items[--steering->leftovers.count].node);
}

static void **swept_place(struct steering *steering, struct steering_leftover leftover) {
    char *key = text_format("%s %lld", value_text(leftover.node), (long long)leftover.expiry);
    void **place = map_place(&steering->swept, key);
    free(key);
    return place;
}

bool steering_is_concerned(const struct steering *steering, const struct value *node) {
    return steering->leftovers.count > 0 || taints_look(node, steering->token, 0).standing >= TAINT_EXPIRED;
}

void steering_survey(struct steering *steering) {
    double now = now_of(steering);
    forget_leftovers(steering);
    struct value_list nodes = snapshot_list(steering->world->snapshot, "v1/Node");
    for (size_t i = 0; i < nodes.count; i++) {
        struct taint_sighting seen = taints_look(nodes.items[i], steering->token, now);
        struct steering_leftover leftover = {VALUE_PATH(nodes.items[i], "metadata", "name"), seen.expiry};
        if (seen.standing >= TAINT_EXPIRED && !*swept_place(steering, leftover))
            LIST_PUSH(&steering->leftovers,
                      (struct steering_leftover){value_retain(leftover.node), seen.expiry});
    }
    free(nodes.items);
}

static const struct value *revise(void *context, const struct value *node) {
    struct steering *steering = context;
    double now = now_of(steering);
    struct taint_sighting seen = taints_look(node, steering->token, now);
    enum steering_stage stage = steering->editing_for;
    bool fresh =
        seen.standing == TAINT_OURS && (double)seen.expiry > now + TAINT_LIFE_SECONDS - RENEW_SECONDS / 2.0;
    steering->rival_expiry = seen.standing == TAINT_RIVAL ? seen.expiry : 0;
    if (node && !fresh &&
        (stage == STEERING_RAISING ? seen.standing != TAINT_RIVAL
                                   : stage == STEERING_STANDING && seen.standing == TAINT_OURS))
        return taints_put(pool_of(steering), node, steering->token, now);
    if ((stage == STEERING_LOWERING && seen.standing == TAINT_OURS) ||
        (stage == STEERING_DOWN && seen.standing == TAINT_EXPIRED))
        return taints_remove(pool_of(steering), node);
    return value_retain(node);
}

static void give_way(struct steering *steering, const char *node, int64_t expiry) {
    bool begins = steering->blocked_since == 0;
    if (begins)
        steering->blocked_since = now_of(steering);
    steering->gave_up = (double)expiry > steering->blocked_since + steering->patience;
    if (steering->gave_up)
        log_warning(steering->log,
                    "not steering in this run, since another run's steering taint stands on %s until %s",
                    node, timestamp_format(expiry).text);
    else if (begins)
        log_info(steering->log, "waiting for another run's steering taint on %s, which expires at %s", node,
                 timestamp_format(expiry).text);
}

bool steering_gives_way(struct steering *steering) {
    for (size_t i = 0; i < steering->leftovers.count && !steering->gave_up; i++) {
        struct steering_leftover leftover = steering->leftovers.items[i];
        if ((double)leftover.expiry > now_of(steering)) {
            give_way(steering, value_text(leftover.node), leftover.expiry);
            return true;
        }
    }
    return steering->gave_up;
}

static void on_swept(struct steering *steering, const char *node, const struct world_answer *answer) {
    steering->cannot_sweep = answer->result != WORLD_ACCEPTED;
    if (steering->cannot_sweep)
        log_warning(steering->log, "an expired steering taint stays on %s: %s", node, answer->detail);
    else if (!steering->rival_expiry)
        log_info(steering->log, "removed an expired steering taint from %s", node);
}

static void on_raised(struct steering *steering, const char *node, const struct world_answer *answer) {
    if (answer->result == WORLD_ACCEPTED || answer->result == WORLD_UNCERTAIN)
        LIST_PUSH(&steering->nodes, value_retain(steering->editing));
    if (answer->result != WORLD_ACCEPTED || now_of(steering) > steering->deadline) {
        error_set(&steering->failure, ERROR_FAILED, "not evicted, since tainting %s failed: %s", node,
                  *answer->detail ? answer->detail : "the API server took too long");
        steering->news = STEERING_FAILED;
    } else if (steering->rival_expiry) {
        give_way(steering, node, steering->rival_expiry);
        steering->news = STEERING_PUT_OFF;
    } else if (++steering->next == steering->wanted.count) {
        steering->resume_at = now_of(steering) + notice_seconds;
    }
}

static void on_renewed(struct steering *steering, const char *node, const struct world_answer *answer) {
    if (answer->result != WORLD_ACCEPTED)
        log_warning(steering->log, "cannot renew the steering taint on %s: %s", node, answer->detail);
    if (steering->stage == STEERING_STANDING)
        steering->next = answer->result == WORLD_ACCEPTED ? steering->next + 1 : steering->nodes.count;
}

static void on_lowered(struct steering *steering, const char *node, const struct world_answer *answer) {
    (void)node;
    if (answer->result != WORLD_ACCEPTED) {
        error_set(&steering->failure, ERROR_FAILED, "%s", answer->detail);
        steering->hopeful = steering->hopeful || answer->result == WORLD_UNCERTAIN;
        steering->next++;
        return;
    }
    const struct value **place = &steering->nodes.items[steering->next];
    value_release(pool_of(steering), *place);
    memmove(place, place + 1, (--steering->nodes.count - steering->next) * sizeof(const struct value *));
}

static void on_answer(void *context, const struct world_answer *answer) {
    static void (*const handlers[])(struct steering *, const char *,
                                    const struct world_answer *) = {[STEERING_DOWN] = on_swept,
                                                                    [STEERING_RAISING] = on_raised,
                                                                    [STEERING_STANDING] = on_renewed,
                                                                    [STEERING_LOWERING] = on_lowered};
    struct steering *steering = context;
    handlers[steering->editing_for](steering, value_text(steering->editing), answer);
    value_release(pool_of(steering), steering->editing);
    steering->editing = NULL;
}

static void edit(struct steering *steering, const struct value *node, double deadline) {
    steering->editing = value_retain(node);
    steering->editing_for = steering->stage;
    steering->world->send(steering->world,
                          &(struct world_request){WORLD_EDIT, .kind = "v1/Node", .name = value_text(node),
                                                  .not_after = deadline, .revise = revise, .tidies = true,
                                                  .answered = on_answer, .context = steering});
}

static void sweep(struct steering *steering, double now, double *wake_at) {
    for (size_t i = 0; i < steering->leftovers.count && !steering->cannot_sweep && !steering->world->stopped;
         i++) {
        struct steering_leftover leftover = steering->leftovers.items[i];
        if ((double)leftover.expiry <= now) {
            *swept_place(steering, leftover) = steering;
            edit(steering, leftover.node, now + RENEW_SECONDS);
            steering_survey(steering);
            return;
        }
        *wake_at = fmin(*wake_at, (double)leftover.expiry);
    }
}

static void go_on_raising(struct steering *steering) {
    if (steering->world->stopped) {
        steering->news = STEERING_PUT_OFF;
    } else if (steering->next < steering->wanted.count) {
        edit(steering, steering->wanted.items[steering->next], steering->deadline);
    } else {
        steering->stage = STEERING_STANDING;
        steering->blocked_since = 0;
        steering->news = STEERING_RAISED;
    }
}

static void renew(struct steering *steering, double now, double *wake_at) {
    if (now >= steering->renew_at) {
        steering->renew_at = now + RENEW_SECONDS;
        steering->next = 0;
    }
    if (steering->next < steering->nodes.count)
        edit(steering, steering->nodes.items[steering->next], steering->renew_at);
    *wake_at = fmin(*wake_at, steering->renew_at);
}

/* A server that is slow but works is given all the time that it needs. */
static void go_on_lowering(struct steering *steering, double now) {
    size_t left = steering->nodes.count;
    bool in_time = now < steering->deadline;
    if (steering->next < left && (in_time || !steering->hopeful)) {
        edit(steering, steering->nodes.items[steering->next], steering->deadline);
    } else if (steering->hopeful && in_time) {
        steering->next = steering->hopeful = false;
        steering->resume_at = now + retry_seconds;
    } else {
        if (left > 0)
            error_prefix(&steering->failure,
                         "a steering taint may stay on %s%s, until a run that starts %ds or more from now: ",
                         value_text(steering->nodes.items[0]), left > 1 ? " and others" : "",
                         TAINT_LIFE_SECONDS);
        steering->news = left > 0 ? STEERING_STUCK : STEERING_QUIET;
        steering->stage = STEERING_DOWN;
        steering->resume_at = now + notice_seconds;
        value_list_clear(pool_of(steering), &steering->nodes);
    }
}

enum steering_news steering_tend(struct steering *steering, double *wake_at) {
    double now = now_of(steering);
    if (now >= steering->resume_at)
        steering->resume_at = 0;
    if (!steering->editing && steering->resume_at == 0 && steering->news == STEERING_QUIET) {
        if (steering->stage == STEERING_DOWN)
            sweep(steering, now, wake_at);
        else if (steering->stage == STEERING_RAISING)
            go_on_raising(steering);
        else if (steering->stage == STEERING_STANDING)
            renew(steering, now, wake_at);
        else
            go_on_lowering(steering, now);
    }
    if (steering->resume_at != 0)
        *wake_at = fmin(*wake_at, steering->resume_at);
    enum steering_news news = steering->news;
    steering->news = STEERING_QUIET;
    return news;
}

bool steering_is_idle(const struct steering *steering) {
    return steering->stage == STEERING_DOWN && !steering->editing && steering->resume_at == 0;
}

void steering_raise(struct steering *steering, const struct value *nodes) {
    value_list_clear(pool_of(steering), &steering->wanted);
    VALUE_EACH (node, nodes)
        LIST_PUSH(&steering->wanted, value_copy(pool_of(steering), node));
    steering->stage = STEERING_RAISING;
    steering->next = 0;
    steering->deadline = now_of(steering) + STEERING_RAISE_SECONDS;
    steering->renew_at = now_of(steering) + RENEW_SECONDS;
}

void steering_lower(struct steering *steering) {
    if (steering->stage == STEERING_DOWN || steering->stage == STEERING_LOWERING)
        return;
    steering->stage = STEERING_LOWERING;
    steering->next = steering->hopeful = false;
    steering->deadline = now_of(steering) + LOWER_SECONDS;
}

bool steering_outlasts(struct steering *steering) {
    double now = now_of(steering);
    int64_t last = 0;
    for (size_t i = 0; i < steering->leftovers.count && !steering->cannot_sweep; i++) {
        int64_t expiry = steering->leftovers.items[i].expiry;
        if (expiry > last && (double)expiry <= now + fmin(TAINT_LIFE_SECONDS, steering->patience))
            last = expiry;
    }
    if (last && !steering->outlasted) {
        steering->outlasted = last;
        log_info(steering->log,
                 "waiting until %s, to remove another run's steering taint unless it is renewed",
                 timestamp_format(last).text);
    }
    return last && last <= steering->outlasted;
}

void steering_clear(struct steering *steering) {
    forget_leftovers(steering);
    free(steering->leftovers.items);
    value_list_clear(pool_of(steering), &steering->wanted);
    map_clear(&steering->swept, NULL);
}
