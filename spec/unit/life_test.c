#include "support.h"

#include "moves/life.h"

enum {
    PATIENCE = 300,
    LONGEST_STORY = 6,
};

#define ANSWER(given) .kind = EVENT_ANSWERED, .result = WORLD_##given
#define LANDS(on, good) .kind = EVENT_LANDED, .node = (on), .replacement = "new", .helps = (good)

struct step {
    struct move_event event;
    double now;
    enum move_phase phase;
    unsigned actions;
};

static void play(const char *name, struct move move, const struct step *steps) {
    move.patience = PATIENCE;
    move.node = "origin";
    move_step(&move, &(struct move_event){.kind = EVENT_RECORDED}, 0);
    for (size_t i = 0; i < LONGEST_STORY && (steps[i].phase || steps[i].actions); i++) {
        unsigned actions = move_step(&move, &steps[i].event, steps[i].now);
        if (move.phase != steps[i].phase || actions != steps[i].actions)
            fail_msg("%s, step %zu: phase %d with the actions %#x", name, i + 1, move.phase, actions);
    }
}

static void a_restart_is_never_overdue_once_its_replacement_is_ready(void **state) {
    (void)state;
    play("healthy", (struct move){.replaced = true},
         (struct step[LONGEST_STORY]){{{.kind = EVENT_TURN}, 0, MOVE_SENT, DO_EVICT},
                                      {{ANSWER(ACCEPTED)}, 0, MOVE_EVICTED, DO_TELL_OUTCOME},
                                      {{LANDS("n2", false)}, 1, MOVE_PLACED, DO_TELL_LANDING},
                                      {{.kind = EVENT_READY}, 2, MOVE_READY, 0},
                                      {{.kind = EVENT_TIME}, PATIENCE - 1, MOVE_READY, 0},
                                      {{.kind = EVENT_TIME}, PATIENCE, MOVE_DONE, DO_PLAN_AGAIN}});
}

static void a_late_replacement_is_overdue_until_it_is_ready(void **state) {
    (void)state;
    play("late", (struct move){.replaced = true, .phase = MOVE_SENT, .destination = "n2"},
         (struct step[LONGEST_STORY]){{{ANSWER(ACCEPTED)}, 0, MOVE_EVICTED, DO_TELL_OUTCOME},
                                      {{.kind = EVENT_TIME},
                                       PATIENCE,
                                       MOVE_OVERDUE,
                                       DO_TELL_ABSENCE | DO_BREAK_PROMISE | DO_PLAN_AGAIN},
                                      {{LANDS("n3", false)}, PATIENCE + 1, MOVE_OVERDUE, 0},
                                      {{.kind = EVENT_READY}, PATIENCE + 2, MOVE_DONE, 0}});
}

static void taints_go_up_before_the_eviction_and_down_however_it_ends(void **state) {
    const struct value *taints = json_build(*state, "['origin']");
    struct move move = {.replaced = true, .destination = "n2", .taints = taints};
    const unsigned lower = DO_LOWER_TAINTS | DO_END_WAVE,
                   given_up = DO_TELL_ABSENCE | DO_BREAK_PROMISE | lower;
    play("landing", move,
         (struct step[LONGEST_STORY]){{{.kind = EVENT_TURN}, 0, MOVE_STEERING, DO_RAISE_TAINTS},
                                      {{.kind = EVENT_TAINTED}, 0, MOVE_SENT, DO_EVICT},
                                      {{ANSWER(ACCEPTED)}, 0, MOVE_EVICTED, DO_TELL_OUTCOME},
                                      {{LANDS("n2", true)}, 1, MOVE_PLACED, DO_TELL_LANDING | lower},
                                      {{.kind = EVENT_LEFT}, 2, MOVE_PLACED, DO_PLAN_AGAIN}});
    const struct {
        const char *name;
        enum move_phase from;
        struct step step;
    } endings[] = {
        {"put off", MOVE_STEERING, {{.kind = EVENT_PUT_OFF}, 0, MOVE_PLANNED, lower}},
        {"refused",
         MOVE_SENT,
         {{ANSWER(REFUSED)}, 0, MOVE_REFUSED, DO_TELL_OUTCOME | DO_BREAK_PROMISE | DO_PLAN_AGAIN | lower}},
        {"elsewhere",
         MOVE_EVICTED,
         {{LANDS("n3", true)}, 0, MOVE_PLACED, DO_TELL_LANDING | DO_BREAK_PROMISE | lower}},
        {"unwanted", MOVE_EVICTED, {{.kind = EVENT_UNWANTED}, 0, MOVE_READY, given_up}},
        {"overdue", MOVE_EVICTED, {{.kind = EVENT_TIME}, PATIENCE, MOVE_OVERDUE, given_up | DO_PLAN_AGAIN}},
    };
    EACH_ROW (row, endings) {
        move.phase = row->from;
        play(row->name, move, (struct step[LONGEST_STORY]){row->step});
    }
    value_release(*state, taints);
}

static void only_an_answer_that_may_have_evicted_the_pod_spends_anything(void **state) {
    (void)state;
    for (enum world_result result = WORLD_ACCEPTED; result <= WORLD_UNCERTAIN; result++) {
        struct move move = {.phase = MOVE_SENT};
        move_step(&move, &(struct move_event){.kind = EVENT_ANSWERED, .result = result}, 0);
        assert_int_equal(move_is_spent(&move),
                         result == WORLD_ACCEPTED || result == WORLD_MIGRATING || result == WORLD_UNCERTAIN);
    }
}

static void no_event_evicts_a_pod_twice(void **state) {
    (void)state;
    for (enum move_phase phase = MOVE_SENT; phase <= MOVE_REFUSED; phase++)
        for (enum move_event_kind kind = EVENT_TURN; kind <= EVENT_TIME; kind++)
            assert_false(move_step(&(struct move){.phase = phase}, &(struct move_event){.kind = kind}, 0) &
                         DO_EVICT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restart_is_never_overdue_once_its_replacement_is_ready),
        cmocka_unit_test(a_late_replacement_is_overdue_until_it_is_ready),
        POOL_TEST(taints_go_up_before_the_eviction_and_down_however_it_ends),
        cmocka_unit_test(only_an_answer_that_may_have_evicted_the_pod_spends_anything),
        cmocka_unit_test(no_event_evicts_a_pod_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
