#include "support.h"

#include "cluster/cluster.h"
#include "moves/replacements.h"

/* A pod's UID is its name unless given, and a controller's is its name. */
struct stage {
    struct value_pool *pool, *rows;
    struct snapshot *snapshot;
    struct map known;
    struct move_list moves;
    struct replacements replacements;
};

struct sketch {
    const char *name, *node, *owner, *kind, *uid, *phase;
};

static void put(struct stage *stage, const char *kind, const struct value *object) {
    assert_true(snapshot_put(stage->snapshot, snapshot_declare(stage->snapshot, kind), object, NULL));
    value_release(stage->pool, object);
}

static void put_replica_set(struct stage *stage, const char *name, const char *deployment, int replicas) {
    put(stage, "apps/v1/ReplicaSet",
        json_build(stage->pool,
                   "{'metadata':{'namespace':'a','name':%s,'uid':%s,'ownerReferences':[{'controller':true,"
                   "'apiVersion':'apps/v1','kind':'Deployment','name':%s,'uid':%s}]},'spec':{'replicas':%d}}",
                   name, name, deployment, deployment, replicas));
}

static void put_pod(struct stage *stage, struct sketch pod) {
    put(stage, "v1/Pod",
        json_build(stage->pool,
                   "{'metadata':{'namespace':'a','name':%s,'uid':%s,'ownerReferences':[{'controller':%b,"
                   "'apiVersion':'apps/v1','kind':%s,'name':%s,'uid':%s}]},'spec':{'nodeName':%s},"
                   "'status':{'phase':%s}}",
                   pod.name, pod.uid ? pod.uid : pod.name, pod.owner != NULL,
                   pod.kind ? pod.kind : "ReplicaSet", pod.owner, pod.owner, pod.node, pod.phase));
}

static void follow(struct stage *stage) {
    for (size_t i = 0; i < stage->moves.count; i++)
        for (struct move_event event;
             replacements_next_event(&stage->replacements, &stage->moves.items[i], 0, &event);)
            move_step(&stage->moves.items[i], &event, 0);
}

static void appear(struct stage *stage, struct sketch pod) {
    put_pod(stage, pod);
    struct move_event event = {0};
    struct move *move = replacements_meet(&stage->replacements,
                                          snapshot_get(stage->snapshot, "v1/Pod", "a", pod.name), &event);
    if (move)
        move_step(move, &event, 0);
    follow(stage);
}

static void vanish(struct stage *stage, const char *kind, const char *name) {
    snapshot_remove(stage->snapshot, snapshot_declare(stage->snapshot, kind),
                    snapshot_get(stage->snapshot, kind, "a", name));
    follow(stage);
}

static struct move *evict(struct stage *stage, struct sketch pod) {
    put_pod(stage, pod);
    *map_place(&stage->known, pod.name) = stage;
    const struct value *object = snapshot_get(stage->snapshot, "v1/Pod", "a", pod.name);
    const struct value *owner =
        pod.owner ? snapshot_get(stage->snapshot, "apps/v1/ReplicaSet", "a", pod.owner) : NULL;
    struct move move = {.namespace = "a",
                        .name = pod.name,
                        .uid = pod.name,
                        .node = pod.node,
                        .phase = MOVE_SENT,
                        .workload = {"Deployment", text_starts_with(pod.owner, "web") ? "web" : pod.owner},
                        .owners = value_copy(stage->rows, VALUE_PATH(object, "metadata", "ownerReferences")),
                        .replicas = (int)value_integer(VALUE_PATH(owner, "spec", "replicas"), -1),
                        .replaced = pod.owner && !pod_has_finished(object)};
    move_step(&move, &(struct move_event){.kind = EVENT_ANSWERED, .result = WORLD_ACCEPTED}, 0);
    LIST_PUSH(&stage->moves, move);
    return &stage->moves.items[stage->moves.count - 1];
}

static void expect(const struct stage *stage, size_t index, const char *node, bool settled) {
    assert_text("the node", stage->moves.items[index].landed, node);
    assert_int_equal(!move_is_unsettled(&stage->moves.items[index]), settled);
}

static int open_stage(void **state) {
    struct stage *stage = *state = memory_zeroed(1, sizeof *stage);
    stage->pool = value_pool_new();
    stage->rows = value_pool_new();
    stage->snapshot = snapshot_new(stage->pool);
    stage->replacements = (struct replacements){.snapshot = stage->snapshot,
                                                .moves = &stage->moves,
                                                .known_pods = &stage->known,
                                                .pool = stage->rows};
    put_replica_set(stage, "web-1", "web", 2);
    put_replica_set(stage, "web-2", "web", 0);
    put_replica_set(stage, "mail-1", "mail", 1);
    return 0;
}

static int close_stage(void **state) {
    struct stage *stage = *state;
    replacements_clear(&stage->replacements);
    value_pool_free(stage->rows);
    free(stage->moves.items);
    map_clear(&stage->known, NULL);
    snapshot_free(stage->snapshot);
    *state = stage->pool;
    free(stage);
    return close_pool(state);
}

static void it_settles_when_the_old_pod_is_gone_and_the_new_has_a_node(void **state) {
    evict(*state, (struct sketch){"old", "n0", .owner = "web-1"});
    appear(*state, (struct sketch){"new", .owner = "web-1"});
    expect(*state, 0, NULL, false);
    appear(*state, (struct sketch){"new", "n1", .owner = "web-1"});
    expect(*state, 0, "n1", false);
    vanish(*state, "v1/Pod", "old");
    expect(*state, 0, "n1", true);
}

static void only_a_later_pod_of_the_workload_is_a_replacement(void **state) {
    appear(*state, (struct sketch){"earlier", .owner = "web-1"});
    evict(*state, (struct sketch){"old", "n0", .owner = "web-1"});
    vanish(*state, "v1/Pod", "old");
    appear(*state, (struct sketch){"earlier", "n1", .owner = "web-1"});
    appear(*state, (struct sketch){"stranger", "n2", .owner = "mail-1"});
    appear(*state, (struct sketch){"ownerless", .node = "n2"});
    expect(*state, 0, NULL, false);
    appear(*state, (struct sketch){"next-revision", "n3", .owner = "web-2"});
    expect(*state, 0, "n3", true);
}

static void a_pod_counts_once_and_first_for_the_eviction_that_it_undoes(void **state) {
    evict(*state, (struct sketch){"first", "n0", .owner = "web-1"});
    evict(*state, (struct sketch){"second", "n1", .owner = "web-1"});
    appear(*state, (struct sketch){"new", "n1", .owner = "web-1"});
    vanish(*state, "v1/Pod", "first");
    expect(*state, 0, NULL, false);
    expect(*state, 1, "n1", false);
}

static void a_stateful_pod_is_replaced_only_by_its_namesake(void **state) {
    evict(*state, (struct sketch){"db-0", "n0", "db", .kind = "StatefulSet"});
    appear(*state, (struct sketch){"db-1", "n1", "db", .kind = "StatefulSet"});
    expect(*state, 0, NULL, false);
    appear(*state, (struct sketch){"db-0", "n2", "db", "StatefulSet", .uid = "again"});
    expect(*state, 0, "n2", true);
}

static void none_is_awaited_without_an_owner_that_wants_one(void **state) {
    evict(*state, (struct sketch){"ownerless", .node = "n0"});
    evict(*state, (struct sketch){"finished", "n0", "web-1", .phase = "Failed"});
    evict(*state, (struct sketch){"scaled", "n0", .owner = "web-1"});
    evict(*state, (struct sketch){"deleted", "n0", .owner = "mail-1"});
    static const char *const names[] = {"ownerless", "finished", "scaled", "deleted"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        vanish(*state, "v1/Pod", names[i]);
        expect(*state, i, NULL, i < 2);
    }
    put_replica_set(*state, "web-1", "web", 0);
    vanish(*state, "apps/v1/ReplicaSet", "mail-1");
    expect(*state, 2, NULL, true);
    expect(*state, 3, NULL, true);
}

static void without_a_list_every_node_helps_but_the_origin_and_the_avoided(void **state) {
    static const struct {
        const char *move, *node;
        bool helps;
    } cases[] = {
        {"{'helpful':['old']}", "old", true},
        {"{'helpful':['old']}", "new", false},
        {"{'helpful':null,'avoid':null}", "old", true},
        {"{'helpful':null,'avoid':null}", "origin", false},
        {"{'avoid':{'matchLabels':{'pool':'old'}}}", "old", false},
        {"{'avoid':{'matchLabels':{'pool':'old'}}}", "new", true},
    };
    struct stage *stage = *state;
    put(stage, "v1/Node", json_build(stage->pool, "{'metadata':{'name':'old','labels':{'pool':'old'}}}"));
    put(stage, "v1/Node", json_build(stage->pool, "{'metadata':{'name':'new','labels':{'pool':'new'}}}"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct value *given = json_build(stage->rows, cases[i].move);
        struct move *move = evict(stage, (struct sketch){"leaving", "origin", .owner = "web-1"});
        move->destination = "somewhere";
        move->helpful = value_get(given, "helpful");
        move->avoid = value_get(given, "avoid");
        appear(stage, (struct sketch){"arriving", cases[i].node, "web-1", .uid = &"abcdefgh"[i]});
        assert_int_equal(move->helped, cases[i].helps ? 1 : -1);
    }
}

#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, open_stage, close_stage)

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(it_settles_when_the_old_pod_is_gone_and_the_new_has_a_node),
        STAGE_TEST(only_a_later_pod_of_the_workload_is_a_replacement),
        STAGE_TEST(a_pod_counts_once_and_first_for_the_eviction_that_it_undoes),
        STAGE_TEST(a_stateful_pod_is_replaced_only_by_its_namesake),
        STAGE_TEST(none_is_awaited_without_an_owner_that_wants_one),
        STAGE_TEST(without_a_list_every_node_helps_but_the_origin_and_the_avoided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
