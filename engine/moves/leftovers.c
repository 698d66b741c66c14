#include "moves/leftovers.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/controllers.h"
#include "cluster/marks.h"
#include "moves/pod_edit.h"

#include <math.h>

enum {
    GATE_SECONDS = 5, /* that a run has to lift a gate, if its state is another */
    CLOCK_DOUBT_SECONDS = 2,
};

struct mending {
    struct world *world;
    const struct keeper *keeper;
    struct leftovers leftovers;
    struct map cheapened;
    size_t unanswered;
};

static double created_at(const struct value *pod) {
    return (double)object_created_at(pod);
}

static bool is_living(const struct mending *mending, const struct value *pod) {
    double now = mending->world->now(mending->world);
    struct pod_holder holder = pod_holder_of(pod);
    bool held = marks_is_held(pod);
    if (held ? !text_equal(holder.state, mending->keeper->namespace)
             : fabs(now - created_at(pod)) < GATE_SECONDS)
        return !held || now < (double)holder.until;
    LIST_EACH (move, &mending->keeper->state.moves)
        if (move_is_claimed(move, now) &&
            (held ? text_equal(move->uid, VALUE_TEXT(pod, "metadata", "uid"))
                  : move_expects(move, pod, VALUE_TEXT(pod, "metadata", "namespace"))))
            return true;
    return false;
}

static void on_answer(const struct pod_edit *edit, const struct world_answer *answer) {
    struct mending *mending = edit->context;
    bool failed = pod_edit_failed(answer);
    mending->unanswered--;
    if (edit->change == POD_CHEAPEN)
        return;
    if (failed && !mending->leftovers.stuck)
        log_warning(mending->keeper->log, "%s/%s is still %s by an earlier run: %s", edit->namespace,
                    edit->name, edit->change == POD_LIFT ? "gated" : "held", answer->detail);
    else if (answer->result == WORLD_ACCEPTED)
        log_info(mending->keeper->log,
                 edit->change == POD_LIFT ? "lifted the gate that an earlier run left on %s/%s"
                                          : "put back %s/%s, which an earlier run held",
                 edit->namespace, edit->name);
    mending->leftovers.stuck = mending->leftovers.stuck || failed;
    mending->leftovers.mended += !failed;
}

static void send_edit(struct mending *mending, enum pod_change change, const struct value *pod) {
    mending->unanswered++;
    pod_edit_send(mending->world,
                  (struct pod_edit){change, .pod = pod,
                                    .holder = VALUE_TEXT(pod, "metadata", "annotations", MARK_HOLDER),
                                    .answered = on_answer, .context = mending});
}

static void await_answers(struct mending *mending) {
    while (mending->unanswered > 0)
        mending->world->wait(mending->world, INFINITY);
}

/* Of two pods that are Ready, the ReplicaSet might otherwise delete the old one. */
static void cheapen_replacement(struct mending *mending, const struct value *held,
                                const struct value_list *pods) {
    const struct value *owners = pod_former_owners(mending->world->snapshot->pool, held);
    const struct value *uid = value_get(controllers_among(owners), "uid");
    double since = (double)pod_holder_of(held).since - CLOCK_DOUBT_SECONDS;
    const struct value *first = NULL;
    LIST_EACH (pod, pods)
        if (uid && value_get(controllers_reference(*pod), "uid") == uid && created_at(*pod) >= since &&
            VALUE_PATH(*pod, "metadata", "namespace") == VALUE_PATH(held, "metadata", "namespace") &&
            !map_get_address(&mending->cheapened, *pod) && (!first || created_at(*pod) < created_at(first)))
            first = *pod;
    if (first) {
        *map_place_address(&mending->cheapened, first) = mending;
        send_edit(mending, POD_CHEAPEN, first);
    }
    value_release(mending->world->snapshot->pool, owners);
}

struct leftovers leftovers_mend(struct world *world, const struct keeper *keeper) {
    struct mending mending = {world, .keeper = keeper};
    struct value_list pods = snapshot_peek(world->snapshot, "v1/Pod"), dead = {0};
    LIST_EACH (pod, &pods) {
        if (!marks_is_held(*pod) && !marks_is_gated(*pod))
            continue;
        if (is_living(&mending, *pod))
            mending.leftovers.living++;
        else
            LIST_PUSH(&dead, value_retain(*pod));
    }
    LIST_EACH (pod, &dead)
        if (marks_is_held(*pod))
            cheapen_replacement(&mending, *pod, &pods);
    map_clear(&mending.cheapened, NULL);
    world->listening = false;
    await_answers(&mending);
    LIST_EACH (pod, &dead)
        send_edit(&mending, marks_is_held(*pod) ? POD_RELEASE : POD_LIFT, *pod);
    await_answers(&mending);
    value_list_clear(world->snapshot->pool, &dead);
    return mending.leftovers;
}
