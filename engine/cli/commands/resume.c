#include "cli/session.h"

static void lift_holds(void *context, struct state *state) {
    (void)context;
    state->pause = (struct pause){0};
    if (state->breaker.opened_at)
        state->breaker = (struct breaker){0};
}

static void lift_back_offs(void *context, struct state *state) {
    (void)context;
    state_lift_back_offs(state);
}

static bool resume(struct session *session, struct error *error) {
    struct keeper *keeper = &session->keeper;
    if (!session_load_state(session, error) || !session_check_state(session, error))
        return false;
    bool back_offs = arguments_have(session->arguments, FLAG_BACK_OFFS);
    bool paused = state_is_paused(&keeper->state, (double)session->now),
         open = keeper->state.breaker.opened_at > 0;
    size_t in_force = 0;
    LIST_EACH (record, &keeper->state.back_offs)
        in_force += record->until > (double)session->now;
    if (!keeper_change(keeper, &session->remote.world, back_offs ? lift_back_offs : lift_holds, NULL, error))
        return false;
    if (back_offs)
        printer_line(session->printer, STYLE_PLAIN, "Lifted %s in namespace %s.",
                     printer_count(in_force, "back-off").text, keeper->namespace);
    else
        printer_line(session->printer, STYLE_PLAIN, "In namespace %s, %s, and the breaker %s.",
                     keeper->namespace, paused ? "the pause is lifted" : "nothing was paused",
                     open ? "is closed again" : "was not open");
    return true;
}

const struct command command_resume = {
    .name = "resume",
    .summary = "Lift the pause, and close the breaker",
    .description =
        "The next run starts slowly again. A workload that is overdue still loses no serving pod until it\n"
        "is whole.",
    .examples = "ebbtide resume\n"
                "ebbtide resume --back-offs",
    .flags = FLAGS_OF_SERVER | TAKES(STATE_NAMESPACE) | TAKES(BACK_OFFS),
    .run = resume,
};
