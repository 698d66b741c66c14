/* What a `balance` rule may ask of the plan. Every answer takes the moves so far into account. */
#include "script/view_plan.h"

#include "script/convert.h"

#include <string.h>

/* What the model keeps for each pod of a tally, which the rule's budget must bear. */
enum {
    TALLY_BYTES = 256,
    BYTES_PER_POD = 48,
};

static struct placement *check_model(lua_State *state) {
    return view_plan_check(state)->model;
}

/* The sandbox owns the list while Lua may raise. */
static int push_pods(lua_State *state, struct script_plan *plan, struct pod_list pods) {
    free(sandbox_of(state)->scratch);
    sandbox_of(state)->scratch = pods.items;
    plan->sort(plan, &pods);
    lua_createtable(state, (int)pods.count, 0);
    for (size_t i = 0; i < pods.count; i++) {
        view_push(state, VIEW_POD, pods.items[i]);
        lua_rawseti(state, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int node_of(lua_State *state) {
    struct placement *model = check_model(state);
    view_push(state, VIEW_NODE, placement_spot(model, view_plan_check_pod(state, 2)).node);
    return 1;
}

static int pods_on(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    return push_pods(state, plan, placement_pods_on(plan->model, view_plan_check_node(state, 2)));
}

static int requested(lua_State *state) {
    struct placement *model = check_model(state);
    view_push(state, VIEW_AMOUNTS, placement_requested(model, view_plan_check_node(state, 2)));
    return 1;
}

static int usable(lua_State *state) {
    struct placement *model = check_model(state);
    view_push(state, VIEW_NODE_LIST, placement_usable(model, view_plan_check_pod(state, 2)));
    return 1;
}

/* Rules ask about one pod on many nodes. */
static const struct candidate *candidate_for(lua_State *state, struct script_plan *plan,
                                             const struct pod *pod) {
    struct sandbox *sandbox = sandbox_of(state);
    if (sandbox->candidate_pod != pod) {
        candidate_free(sandbox->candidate);
        sandbox->candidate = candidate_new(plan->model, pod, plan->lenient);
        sandbox->candidate_pod = pod;
    }
    return sandbox->candidate;
}

static int refusal(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    const struct pod *pod = view_plan_check_pod(state, 2);
    struct node *node = view_plan_check_node(state, 3);
    const struct candidate *candidate = candidate_for(state, plan, pod);
    if (candidate_unknown(candidate) && !plan->lenient) {
        lua_pushstring(state, candidate_unknown(candidate));
        lua_pushboolean(state, true);
        return 2;
    }
    size_t mark = placement_mark(plan->model);
    placement_put(plan->model, pod, (struct placement_spot){0});
    struct placement_refusal found = placement_filter(plan->model, candidate, node);
    placement_undo(plan->model, mark);
    if (found.plugin)
        convert_push_owned(state, placement_refusal_text(found));
    else
        lua_pushnil(state);
    lua_pushboolean(state, found.lasting);
    return 2;
}

static int is_guarded(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    lua_pushboolean(state, plan->is_guarded(plan, view_plan_check_pod(state, 2)));
    return 1;
}

static int cost(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    lua_pushinteger(state, (lua_Integer)plan->cost(plan, view_plan_check_pod(state, 2)));
    return 1;
}

static int selects(lua_State *state) {
    view_plan_check(state);
    const struct pod *pod = view_plan_check_pod(state, 2);
    lua_pushboolean(state, placement_matches_node(pod, view_plan_check_node(state, 3)));
    return 1;
}

static int preference(lua_State *state) {
    view_plan_check(state);
    const struct pod *pod = view_plan_check_pod(state, 2);
    lua_pushinteger(state, placement_preference(pod, view_plan_check_node(state, 3)));
    return 1;
}

static int conflicts(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    return push_pods(state, plan, placement_conflicts(plan->model, view_plan_check_pod(state, 2)));
}

static int partners(lua_State *state) {
    struct placement *model = check_model(state);
    view_push(state, VIEW_POD_LIST, placement_partners(model, view_plan_check_pod(state, 2)));
    return 1;
}

static int affinity_holds(lua_State *state) {
    struct placement *model = check_model(state);
    lua_pushboolean(state, placement_affinity_holds(model, view_plan_check_pod(state, 2)));
    return 1;
}

/* The model keeps each key, with every node's domain under it. */
static void charge_for_key(lua_State *state, const char *key) {
    luaL_getsubtable(state, LUA_REGISTRYINDEX, "topology keys");
    if (lua_getfield(state, -1, key) == LUA_TNIL) {
        sandbox_charge(state, strlen(key) + sandbox_of(state)->setting.cluster->nodes.count * BYTES_PER_POD);
        lua_pushboolean(state, true);
        lua_setfield(state, -3, key);
    }
    lua_pop(state, 2);
}

/* Raises for a misspelt one, as any amounts do. */
static void check_resource(lua_State *state, const char *resource) {
    static const struct amounts nothing;
    view_push(state, VIEW_AMOUNTS, &nothing);
    lua_getfield(state, -1, resource);
    lua_pop(state, 2);
}

static int tally(lua_State *state) {
    struct placement *model = check_model(state);
    const char *key = luaL_optstring(state, 3, NULL);
    const char *resource = luaL_optstring(state, 4, NULL);
    luaL_argexpected(state, lua_istable(state, 2) || view_at(state, 2).kind == VIEW_POD_LIST, 2,
                     "list of pods");
    lua_Integer length = luaL_len(state, 2);
    size_t count = length > 0 && length < INT32_MAX ? (size_t)length : 0;
    sandbox_charge(state, TALLY_BYTES + count * BYTES_PER_POD);
    if (key)
        charge_for_key(state, key);
    if (resource) {
        check_resource(state, resource);
        sandbox_charge(state,
                       count * TALLY_BYTES + sandbox_of(state)->setting.cluster->nodes.count * BYTES_PER_POD);
    }
    struct pod **given = lua_newuserdatauv(state, count * sizeof(struct pod *), 0);
    for (size_t i = 0; i < count; i++, lua_pop(state, 1)) {
        lua_geti(state, 2, (lua_Integer)i + 1);
        given[i] = view_plan_check_pod(state, -1);
    }
    struct pod_list pods = {0};
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&pods, given[i]);
    const struct topology *topology = topology_of(model, key);
    view_push(state, VIEW_TALLY,
              resource ? tally_new_weighted(model, pods, topology, resource)
                       : tally_new(model, pods, topology, NULL));
    return 1;
}

static int constraints(lua_State *state) {
    struct script_plan *plan = view_plan_check(state);
    const struct spread_scope *scope = lua_toboolean(state, 2) ? &plan->scope : NULL;
    struct spread_list all = {0};
    struct map seen = {0};
    for (size_t i = 0; i < plan->pods.count; i++)
        spread_add_declared(plan->model, plan->pods.items[i], scope, &all);
    for (size_t i = 0; i < all.count; i++) {
        struct spread *spread = all.items[i];
        size_t known = seen.count;
        map_place_address(&seen, spread);
        all.items[known] = seen.count > known ? spread : all.items[known];
    }
    all.count = seen.count;
    map_clear(&seen, NULL);
    free(sandbox_of(state)->scratch);
    sandbox_of(state)->scratch = all.items;
    lua_createtable(state, (int)all.count, 0);
    for (size_t i = 0; i < all.count; i++) {
        view_push(state, VIEW_CONSTRAINT, all.items[i]);
        lua_rawseti(state, -2, (lua_Integer)i + 1);
    }
    return 1;
}

VIEW_GETTER(plan, struct script_plan, pods, view_push(state, VIEW_POD_LIST, &plan->pods))
VIEW_GETTER(plan, struct script_plan, nodes, view_push(state, VIEW_NODE_LIST, &plan->nodes))
VIEW_GETTER(plan, struct script_plan, origins, view_push(state, VIEW_NODE_LIST, &plan->origins))
VIEW_GETTER(plan, struct script_plan, pending, view_push(state, VIEW_POD_LIST, &plan->pending))
VIEW_GETTER(plan, struct script_plan, arrived, view_push(state, VIEW_POD_LIST, &plan->arrived))
VIEW_GETTER(plan, struct script_plan, settled, lua_pushboolean(state, plan->settled))

static const struct view_field plan_fields[] = {
    {"pods", "ebbtide.Pod[]",
     "The matched pods that run on `nodes`, guarded ones too. The best to move come first: by lower "
     "priority, then QoS, then deletion cost, with those of `pacing.last` at the end.",
     .push = plan_get_pods},
    {"nodes", "ebbtide.Node[]", "The matched nodes, without those that are not Ready.",
     .push = plan_get_nodes},
    {"pending", "ebbtide.Pod[]", "The matched pods that wait for a node, the highest priority first.",
     .push = plan_get_pending},
    {"arrived", "ebbtide.Pod[]", "All pods that were created since this run began; none outside a run.",
     .push = plan_get_arrived},
    {"origins", "ebbtide.Node[]",
     "The nodes from which this run first planned the entry's moves; none before that, or outside a run.",
     .push = plan_get_origins},
    {"settled", "boolean", "Whether no move is under way, of this run or another.", .push = plan_get_settled},
    {"move", "fun(self, pod: ebbtide.Pod, how: ebbtide.Move?): ebbtide.Node?, string?, string?",
     "Plans a move and returns where the pod is expected; or nil, why not, and what held it.",
     .method = view_plan_move},
    {"can_move", "fun(self, pod: ebbtide.Pod): boolean, string?, string?",
     "Whether guards, budgets, pacing and limits would let it go. It reports nothing.",
     .method = view_plan_can_move},
    {"is_guarded", "fun(self, pod: ebbtide.Pod): boolean", "Whether one of the entry's guards keeps it.",
     .method = is_guarded},
    {"attempt", "fun(self, action: (fun(): any, string?), how: {quiet: boolean?}?): boolean",
     "Runs the function, and takes its moves and vetoes back unless it returns a true value.",
     .method = view_plan_attempt},
    {"vacate",
     "fun(self, node: ebbtide.Node, how: {reason: string?, to: ebbtide.Node[]?, pods: ebbtide.Pod[]?, move: "
     "(fun(pod: ebbtide.Pod): any, string?)?}?): boolean, string?",
     "Moves all the node's pods, or none and says why.", .method = view_plan_vacate},
    {"hold", "fun(self, pod: ebbtide.Pod, reason: string)",
     "Reports the pod as held: the rule wanted to move it, and gave up.", .method = view_plan_hold},
    {"cordon", "fun(self, node: ebbtide.Node, reason: string): boolean, string?, string?",
     "Has the node cordoned before any pod moves; or returns false, why not, and what held it.",
     .method = view_plan_cordon},
    {"uncordon", "fun(self, node: ebbtide.Node, reason: string): boolean, string?, string?",
     "Lifts a cordon of this entry, set in this plan or an earlier one.", .method = view_plan_uncordon},
    {"cordoned", "fun(self): ebbtide.Node[]",
     "Those of `nodes` that this entry has cordoned, in this plan or an earlier one.",
     .method = view_plan_cordoned},
    {"is_cordoned", "fun(self, node: ebbtide.Node): boolean",
     "Whether it is cordoned, by anyone, once the plan is done.", .method = view_plan_is_cordoned},
    {"keep",
     "fun(self, node: ebbtide.Node, reason: string, pins: {pod: ebbtide.Pod, by: string?, reason: string?, "
     "release: string?}[]?)",
     "Reports why the node is not emptied, which pods pin it, and what would release each.",
     .method = view_plan_keep},
    {"claim", "fun(self, bound: number, monthly: number?)",
     "Reports the entry's cordoned nodes as savings. `bound` is the most that could be freed, in cores; or "
     "in "
     "money, if `monthly` says what those nodes cost.",
     .method = view_plan_claim},
    {"suppose", "fun(self, places: table<ebbtide.Pod, ebbtide.Node|false>, question: fun(): any): any",
     "Returns what the function does while those pods stand on those nodes, or with `false` nowhere.",
     .method = view_plan_suppose},
    {"reserve", "fun(self, pod: ebbtide.Pod): ebbtide.Node?",
     "Gives a pending pod the place that the scheduler would, if there is one.", .method = view_plan_reserve},
    {"veto", "fun(self, objection: fun(pod: ebbtide.Pod, from: ebbtide.Node, to: ebbtide.Node): string?)",
     "Keeps later entries from undoing this one's work. The function sees each of their moves as made, and "
     "says why it must not be.",
     .method = view_plan_veto},
    {"node_of", "fun(self, pod: ebbtide.Pod): ebbtide.Node?", "Where the pod or its replacement stands.",
     .method = node_of},
    {"pods_on", "fun(self, node: ebbtide.Node): ebbtide.Pod[]",
     "All its pods that are neither finished nor leaving, in the order of `pods`.", .method = pods_on},
    {"requested", "fun(self, node: ebbtide.Node): ebbtide.Amounts",
     "What the pods of `pods_on(node)` ask for.", .method = requested},
    {"tally", "fun(self, pods: ebbtide.Pod[], topology_key: string?, resource: string?): ebbtide.Tally",
     "Counts these pods by node, or by that label of nodes, and follows every move. With a resource it sums "
     "their requests.",
     .method = tally},
    {"usable", "fun(self, pod: ebbtide.Pod): ebbtide.Node[]",
     "The Ready nodes that its selector, node affinity and tolerations allow. Pods with the same terms share "
     "one list.",
     .method = usable},
    {"refusal", "fun(self, pod: ebbtide.Pod, node: ebbtide.Node): string?, boolean",
     "Why the node would refuse its replacement, and whether that holds however other pods move. Room that "
     "placeholders hold counts as free.",
     .method = refusal},
    {"cost", "fun(self, pod: ebbtide.Pod): integer",
     "The number by which `pods` is sorted; a lower one is better to move. It has no unit.", .method = cost},
    {"selects", "fun(self, pod: ebbtide.Pod, node: ebbtide.Node): boolean",
     "Whether the node meets its `nodeSelector` and required node affinity.", .method = selects},
    {"preference", "fun(self, pod: ebbtide.Pod, node: ebbtide.Node): integer",
     "The summed weights of its preferred node affinity terms that the node meets.", .method = preference},
    {"conflicts", "fun(self, pod: ebbtide.Pod): ebbtide.Pod[]",
     "The pods beside it that its required anti-affinity objects to.", .method = conflicts},
    {"partners", "fun(self, pod: ebbtide.Pod): ebbtide.Pod[]?",
     "The pods that its required pod affinity selects, if it has any terms. Pods with the same terms share "
     "one list.",
     .method = partners},
    {"affinity_holds", "fun(self, pod: ebbtide.Pod): boolean",
     "Whether its required pod affinity is met where it stands.", .method = affinity_holds},
    {"constraints", "fun(self, matched_only: boolean?): ebbtide.Constraint[]",
     "The topology spread constraints of `pods`, each once. They count pods as the scheduler does; with "
     "`matched_only`, only `pods` on `nodes`.",
     .method = constraints},
    {0},
};

const struct view_type view_plan = {.fields = plan_fields};
