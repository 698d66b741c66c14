/* The model keeps rankings and sets of nodes while pods move, and takes short cuts to a landing. */
#include "support.h"

#include "placement/forecast.h"
#include "placement/tally.h"

#include <math.h>

enum {
    SEEDS = 4,
    STEPS = 400,
    NODES = 255,     /* so many that the scheduler scores only a sample */
    WORKLOADS = 500, /* of more sizes than the model keeps */
    ZONES = 3,
};

#define HOST "'kubernetes.io/hostname'"
#define ZONE "'topology.kubernetes.io/zone'"
#define TERM(key) "{'labelSelector':{'matchLabels':{'team':'red'}},'topologyKey':" key "}"
#define SPREAD(key, when)                                                                                    \
    ",'topologySpreadConstraints':[{'maxSkew':1,'labelSelector':{'matchLabels':{'team':'blue'}},"            \
    "'topologyKey':" key ",'whenUnsatisfiable':'" when "'}]"

static const char *const rules[] = {
    "",
    "",
    "",
    "",
    "",
    "",
    SPREAD(ZONE, "DoNotSchedule"),
    SPREAD(HOST, "DoNotSchedule"),
    SPREAD("'rack'", "DoNotSchedule"),
    SPREAD("'rack'", "ScheduleAnyway"),
    ",'affinity':{'podAntiAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':[" TERM(HOST) "]}}",
    ",'affinity':{'podAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':[" TERM("'rack'") "]}}",
    ",'affinity':{'podAntiAffinity':{'preferredDuringSchedulingIgnoredDuringExecution':["
    "{'weight':9,'podAffinityTerm':" TERM(ZONE) "}]}}",
    ",'tolerations':[{'operator':'Exists'}]",
    ",'nodeSelector':{'rack':'r1'}",
};

static const char *const taints[] = {
    "",
    "",
    "",
    "",
    "",
    "",
    "{'key':'a','effect':'NoSchedule'}",
    "{'key':'a','effect':'PreferNoSchedule'}",
    "{'key':'a','effect':'PreferNoSchedule'},{'key':'b','effect':'PreferNoSchedule'}"};

struct scene {
    unsigned seed;
    struct placement_settings settings;
    struct snapshot *snapshot;
    struct cluster *cluster;
    struct placement *model;
};

static size_t below(struct scene *scene, size_t count) {
    return (size_t)rand_r(&scene->seed) % count;
}

/* Takes over the text. */
static void add(struct scene *scene, const char *kind, char *text) {
    const struct value *object = json_build(scene->snapshot->pool, text);
    assert_true(
        snapshot_put(scene->snapshot, snapshot_declare(scene->snapshot, kind), object, &(struct error){0}));
    value_release(scene->snapshot->pool, object);
    free(text);
}

/* The number of the node that was created after so many. It is its own inverse, and zones still alternate. */
static int created_at_step(int step) {
    int round = step / ZONES;
    return (round % 2 ? NODES / ZONES - 1 - round : round) * ZONES + step % ZONES;
}

/* The zones take turns, so the scheduler visits the nodes in the order of their names or their creation. */
static void add_node(struct scene *scene, int number) {
    add(scene, "v1/Node",
        text_format(
            "{'metadata':{'name':'n%03d','creationTimestamp':'2%03d-01-01T00:00:00Z',"
            "'labels':{" HOST ":'n%03d'," ZONE ":'z%d','%s':'r%d'}},"
            "'spec':{'taints':[%s]},'status':{'allocatable':{'cpu':'%zu','memory':'16Gi','pods':'9'}}}",
            number, created_at_step(number), number, number % ZONES, number % 17 ? "rack" : "shelf",
            number % 70, taints[below(scene, COUNT_OF(taints))], 2 + 2 * below(scene, 3)));
}

static void add_workload(struct scene *scene, int number) {
    const char *rule = rules[below(scene, COUNT_OF(rules))];
    const char *team = (const char *[]){"red", "blue", "blue", "green", "green", "green"}[below(scene, 6)];
    size_t millicores = below(scene, 4) ? below(scene, 1500) : 500;
    for (size_t replica = below(scene, 3) + 1; replica > 0; replica--) {
        bool waits = below(scene, 60) == 0;
        size_t node = below(scene, NODES + 3); /* the snapshot lacks the last few */
        add(scene, "v1/Pod",
            text_format(
                "{'metadata':{'name':'w%d-%zu','labels':{'team':'%s'}},'spec':{'%s':'n%03zu','containers':"
                "[{'name':'c','resources':{'requests':{'cpu':'%zum','memory':'1Gi'}}}]%s},"
                "'status':{'nominatedNodeName':'n%03zu'}}",
                number, replica, team, waits ? "hostname" : "nodeName", node, millicores, rule, node));
    }
}

static struct scene open_scene(struct value_pool *pool, unsigned seed) {
    struct scene scene = {seed, {.packs = seed % 2}, .snapshot = snapshot_new(pool)};
    for (int i = 0; i < NODES; i++)
        add_node(&scene, i);
    for (int i = 0; i < WORKLOADS; i++)
        add_workload(&scene, i);
    scene.cluster = cluster_new(scene.snapshot, 0);
    scene.model = placement_new(scene.cluster, scene.settings);
    return scene;
}

static void close_scene(struct scene *scene) {
    placement_free(scene->model);
    cluster_free(scene->cluster);
    snapshot_free(scene->snapshot);
}

static struct node *any_node(struct scene *scene) {
    return scene->cluster->nodes.items[below(scene, NODES)];
}

/* Half of the time one of a few, whose sizes the model then keeps through many changes. */
static struct pod *any_pod(struct scene *scene) {
    return scene->cluster->pods.items[below(scene, below(scene, 2) ? scene->cluster->pods.count : 12)];
}

static void stir(struct scene *scene) {
    for (size_t left = below(scene, 30) ? below(scene, 4) : NODES; left > 0; left--) {
        struct pod *pod = any_pod(scene);
        struct node *to = below(scene, 8) ? any_node(scene) : NULL;
        placement_put(scene->model, pod, (struct placement_spot){to, below(scene, 3) ? NULL : pod->node});
    }
    if (below(scene, 8) == 0)
        placement_undo(scene->model,
                       placement_mark(scene->model) - below(scene, placement_mark(scene->model) / 4 + 1));
    if (below(scene, 20) == 0) {
        struct node *node = any_node(scene);
        cluster_close_node(scene->cluster, node, !node->closed);
    }
}

static void each_step(struct value_pool *pool, void (*check)(struct scene *scene, const struct pod *pod)) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        struct scene scene = open_scene(pool, seed);
        for (int step = 0; step < STEPS; step++) {
            stir(&scene);
            check(&scene, any_pod(&scene));
        }
        close_scene(&scene);
    }
}

static void assert_ranked_by_totals(const struct forecast *forecast) {
    size_t count = 0;
    RANKING_EACH (total, &forecast->ranking, true)
        BITS_EACH (index, forecast->words, ranking_set(&forecast->ranking, total)[at]) {
            int sum = 0;
            for (enum score_plugin plugin = 0; plugin < SCORE_COUNT; plugin++)
                sum += forecast_score(forecast, forecast->nodes[index], plugin);
            assert_true(forecast_has(forecast, forecast->nodes[index]));
            assert_int_equal(forecast_chance(forecast, index).total, total);
            assert_int_equal(sum, total);
            count++;
        }
    assert_int_equal(count, forecast->count);
}

static void compare_with_new_model(struct scene *scene, const struct pod *pod) {
    struct placement *fresh = placement_new(scene->cluster, scene->settings);
    LIST_EACH (each, &scene->cluster->pods)
        placement_put(fresh, *each, placement_spot(scene->model, *each));
    struct candidate *known = candidate_new(scene->model, pod, false),
                     *new = candidate_new(fresh, pod, false);
    struct forecast kept = forecast_make(scene->model, known), afresh = forecast_make(fresh, new);
    LIST_EACH (node, &scene->cluster->nodes)
        assert_int_equal(forecast_has(&kept, *node), !placement_filter_as_is(fresh, new, *node).plugin);
    assert_int_equal(forecast_has_place(scene->model, known), kept.count > 0);
    assert_int_equal(kept.count, afresh.count);
    FORECAST_EACH (chance, &afresh)
        assert_int_equal(forecast_chance(&kept, chance.node->index).total, chance.total);
    assert_ranked_by_totals(&kept);
    forecast_clear(&kept);
    forecast_clear(&afresh);
    candidate_free(known);
    candidate_free(new);
    placement_free(fresh);
}

static void after_any_moves_a_forecast_is_that_of_a_new_model(void **state) {
    each_step(*state, compare_with_new_model);
}

static bool look_up(void *helps, struct node *node) {
    return ((bool *)helps)[node->index];
}

/* It leaves the forecast as undecided as it was. */
static struct chance decided(const struct forecast *forecast, struct chance chance) {
    chance.helpful = look_up(forecast->context, chance.node);
    return chance;
}

static double odds_of_every_sample(const struct forecast *forecast, size_t sample, bool by_creation) {
    struct chance chances[NODES];
    size_t count = 0;
    for (int step = 0; step < NODES; step++) {
        size_t index = (size_t)(by_creation ? created_at_step(step) : step);
        if (bits_has(forecast->feasible, index))
            chances[count++] = decided(forecast, forecast_chance(forecast, index));
    }
    double sum = 0;
    for (size_t start = 0; start < count; start++) {
        int best = -1, winners = 0, helpful = 0;
        for (size_t i = 0; i < (sample ? sample : count); i++) {
            struct chance chance = chances[(start + i) % count];
            if (chance.total > best) {
                best = chance.total;
                winners = helpful = 0;
            }
            winners += chance.total == best;
            helpful += chance.total == best && chance.helpful;
        }
        sum += winners ? (double)helpful / winners : 0;
    }
    return count ? sum / (double)count : 0;
}

static void assert_counted_in_full(const struct forecast *forecast, struct landing landing) {
    struct chance best[2] = {{.total = -1}, {.total = -1}};
    FORECAST_EACH (chance, forecast) {
        chance = decided(forecast, chance);
        best[chance.helpful] = chance.total > best[chance.helpful].total ? chance : best[chance.helpful];
        assert_false(chance.helpful && chance.steered);
    }
    double odds = fmin(odds_of_every_sample(forecast, landing.sample, false),
                       odds_of_every_sample(forecast, landing.sample, true));
    assert_ptr_equal(landing.best, best[true].node);
    assert_ptr_equal(landing.rival, best[false].node);
    assert_true(fabs(landing.odds - odds) < 1e-9);
    assert_ranked_by_totals(forecast);
}

static void compare_with_full_count(struct scene *scene, const struct pod *pod) {
    struct candidate *candidate = candidate_new(scene->model, pod, false);
    struct forecast forecast = forecast_make(scene->model, candidate);
    size_t percent = below(scene, 2) ? below(scene, 100) : 2;
    bool helps[NODES] = {0}, lazy = below(scene, 2);
    forecast.helps = look_up;
    forecast.context = helps;
    int ceiling = RANKING_BEST_TOTAL; /* at times the best few do not help */
    if (forecast.count > 0 && below(scene, 2))
        ceiling = forecast.ranking.top - (int)below(scene, 4);
    FORECAST_EACH (chance, &forecast) {
        helps[chance.node->index] = below(scene, 100) < percent && chance.total <= ceiling;
        bits_put(lazy ? forecast.undecided : forecast.helpful, chance.node->index,
                 lazy || helps[chance.node->index]);
    }
    struct landing alone = landing_judge(scene->model, &forecast);
    assert_counted_in_full(&forecast, alone);
    if (alone.best) {
        struct landing steered = landing_steer(scene->model, &forecast, alone.best);
        assert_int_equal(steered.taints, bits_count(forecast.steered, forecast.words));
        if (steered.taints <= LANDING_MOST_TAINTS)
            assert_counted_in_full(&forecast, steered);
        landing_unsteer(&forecast);
        assert_counted_in_full(&forecast, alone);
    }
    forecast_clear(&forecast);
    candidate_free(candidate);
}

static void a_landing_has_the_odds_of_all_samples_with_steering_and_without(void **state) {
    each_step(*state, compare_with_full_count);
}

static void compare_with_real_move(struct scene *scene, const struct pod *pod) {
    const char *key = (const char *[]){NULL, "rack", "topology.kubernetes.io/zone"}[below(scene, 3)];
    struct pod_list pods = {0};
    for (size_t left = below(scene, 2) ? 10 : 100; left > 0; left--)
        LIST_PUSH(&pods, any_pod(scene));
    const struct tally *tally = tally_new(scene->model, pods, topology_of(scene->model, key), NULL);
    struct tally_trial trial = tally_trial_of(scene->model, tally, pod);
    size_t mark = placement_mark(scene->model), entries = tally->sparse.count;
    LIST_EACH (node, &scene->cluster->nodes) {
        int64_t foreseen = tally_trial_count(&trial, *node);
        placement_put(scene->model, pod, (struct placement_spot){.node = *node});
        assert_int_equal(foreseen, tally_standing(tally, *node));
        placement_undo(scene->model, mark);
    }
    assert_in_range(tally->sparse.count, 0, entries);
}

static void a_tally_foresees_a_move_and_does_not_grow_with_moves_that_are_taken_back(void **state) {
    each_step(*state, compare_with_real_move);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(after_any_moves_a_forecast_is_that_of_a_new_model),
        POOL_TEST(a_landing_has_the_odds_of_all_samples_with_steering_and_without),
        POOL_TEST(a_tally_foresees_a_move_and_does_not_grow_with_moves_that_are_taken_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
