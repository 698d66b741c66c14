/* A snapshot keeps facts about its pods as they come and go, and a cluster is built from those. */
#include "support.h"

#include "cluster/cluster.h"
#include "cluster/controllers.h"
#include "cluster/slim.h"

enum {
    SEEDS = 40,
    STEPS = 150,
    NOW = 1800000000,
};

#define ANY(seed, ...) pick(seed, (const char *const[]){__VA_ARGS__, NULL})

static const char *pick(unsigned *seed, const char *const *choices) {
    size_t count = 0;
    while (choices[count])
        count++;
    return choices[(size_t)rand_r(seed) % count];
}

static const struct value *random_pod(struct value_pool *pool, unsigned *seed) {
    char *text = text_format(
        "{'metadata':{'name':'p%d'%s%s%s%s%s%s},'spec':{'containers':[{'name':'c'%s}]%s%s},'status':{%s%s}%"
        "s}",
        rand_r(seed) % 12, ANY(seed, "", ",'namespace':'a'", ",'namespace':'a-b'"),
        ANY(seed, "", ",'uid':'u1'", ",'uid':'u2'"),
        ANY(seed, "", ",'labels':{'app':'x'}", ",'annotations':{'note':'y'}", ",'labels':null"),
        ANY(seed, "", ",'creationTimestamp':'2026-01-01T00:00:00Z'",
            ",'creationTimestamp':'2999-01-01T00:00:00Z'", ",'creationTimestamp':'soon'"),
        ANY(seed, "", "", ",'deletionTimestamp':'2026-01-02T00:00:00Z'"),
        ANY(seed, "", ",'ownerReferences':[{'kind':'Job','name':'j'}]",
            ",'ownerReferences':[{'kind':'Job','name':'j','controller':true}]",
            ",'ownerReferences':[{'kind':'ReplicaSet','name':'r','controller':true}]"),
        ANY(seed, "", ",'resources':{'requests':{'cpu':'250m'}}", ",'resources':{'limits':{'memory':'1Gi'}}",
            ",'resources':{'requests':{'cpu':'2','example.com/gpu':'1'}}"),
        ANY(seed, "", ",'nodeName':''", ",'nodeName':'n1'", ",'nodeName':'n2'"),
        ANY(seed, "", ",'priority':-7", ",'priorityClassName':'high'",
            ",'priority':0,'priorityClassName':'high'"),
        ANY(seed, "'phase':'Running'", "'phase':'Pending'", "'phase':'Failed'"),
        ANY(seed, "", ",'conditions':[{'type':'Ready','status':'True'}]",
            ",'containerStatuses':[{'name':'c','resources':{'requests':{'cpu':'3'}}}]"),
        ANY(seed, "", "", ",'ebbtide/slimmed':true"));
    const struct value *pod = json_build(pool, text);
    free(text);
    return pod;
}

static void change(struct snapshot *snapshot, unsigned *seed) {
    bool of_class = rand_r(seed) % 10 == 0;
    struct snapshot_kind *kind =
        snapshot_declare(snapshot, of_class ? "scheduling.k8s.io/v1/PriorityClass" : "v1/Pod");
    const struct value *object =
        of_class ? json_build(snapshot->pool, "{'metadata':{'name':'high'},'value':%z}", (size_t)*seed % 100)
                 : random_pod(snapshot->pool, seed);
    if (rand_r(seed) % 3 == 0)
        snapshot_remove(snapshot, kind, object);
    else
        assert_true(snapshot_put(snapshot, kind, object, &(struct error){0}));
    value_release(snapshot->pool, object);
}

static void assert_read_from_its_object(const struct cluster *cluster, const struct pod *pod) {
    const struct value *object = pod->object, *metadata = value_get(object, "metadata");
    const struct value *spec = value_get(object, "spec"), *status = value_get(object, "status");
    assert_string_equal(pod->name, value_get_text(metadata, "name"));
    assert_string_equal(pod->uid, value_get_text(metadata, "uid"));
    assert_string_equal(pod->namespace->name, object_namespace(object));
    assert_string_equal(pod_node_name(pod), value_get_text(spec, "nodeName"));
    assert_ptr_equal(pod->labels, value_get(metadata, "labels"));
    assert_ptr_equal(pod->annotations, value_get(metadata, "annotations"));
    assert_ptr_equal(pod->spec, spec);
    assert_ptr_equal(pod->owner, controllers_reference(object));
    assert_text(pod->name, pod->controller ? pod->controller->name : NULL, VALUE_TEXT(pod->owner, "name"));
    assert_int_equal(pod_age(cluster, pod), cluster_age(cluster, object));
    assert_int_equal(pod->finished, pod_has_finished(object));
    assert_int_equal(pod->ready, object_is_ready(object) && !pod_has_finished(object));
    assert_int_equal(pod->pending, text_equal(pod_phase(pod), "Pending"));
    assert_int_equal(pod->terminating, value_get(metadata, "deletionTimestamp") != NULL);
    assert_int_equal(pod->slimmed, slim_is_marked(object));

    const struct value *class = snapshot_get(cluster->snapshot, "scheduling.k8s.io/v1/PriorityClass", NULL,
                                             VALUE_TEXT(spec, "priorityClassName"));
    assert_int_equal(pod->priority,
                     value_integer(value_get(spec, "priority"), value_integer(value_get(class, "value"), 0)));
    static const char *const resources[] = {"cpu", "memory", "pods", "example.com/gpu"};
    struct amounts requests = amounts_requested(spec, status, &(struct amounts){0});
    EACH_ROW (name, resources)
        assert_int_equal(amounts_get(&pod->requests, *name), amounts_get(&requests, *name));
    amounts_clear(&requests);
}

static void assert_as_if_read_afresh(const struct snapshot *snapshot) {
    struct cluster *cluster = cluster_new(snapshot, NOW);
    assert_int_equal(cluster->pods.count, snapshot_peek(snapshot, "v1/Pod").count);
    for (size_t i = 0; i < cluster->pods.count; i++) {
        struct pod *pod = cluster->pods.items[i], *previous = i > 0 ? cluster->pods.items[i - 1] : NULL;
        assert_read_from_its_object(cluster, pod);
        assert_int_equal(pod->index, i);
        assert_ptr_equal(pod->object, snapshot_get(snapshot, "v1/Pod", pod->namespace->name, pod->name));
        if (previous && previous->namespace == pod->namespace)
            assert_true(strcmp(previous->name, pod->name) < 0);
        else if (previous)
            assert_true(strcmp(previous->namespace->name, pod->namespace->name) < 0);
        /* As a planner does. The next cluster must not show it. */
        pod_mark_terminating(pod);
    }
    cluster_free(cluster);
}

static void after_any_history_the_indexes_say_what_the_objects_do(void **state) {
    for (unsigned first = 1; first <= SEEDS; first++) {
        struct snapshot *snapshot = snapshot_new(*state);
        for (unsigned seed = first, step = 0; step < STEPS; step++) {
            struct snapshot *earlier = rand_r(&seed) % 10 == 0 ? snapshot : NULL;
            snapshot = earlier ? snapshot_copy(earlier) : snapshot;
            if (rand_r(&seed) % 100 == 0)
                snapshot_forget(snapshot, "v1/Pod");
            change(snapshot, &seed);
            if (earlier)
                assert_as_if_read_afresh(earlier);
            snapshot_free(earlier);
            assert_as_if_read_afresh(snapshot);
        }
        snapshot_free(snapshot);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {POOL_TEST(after_any_history_the_indexes_say_what_the_objects_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
