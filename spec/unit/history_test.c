#include "theatre.h"

#include "cli/subject.h"
#include "observe/observer.h"
#include "report/headline.h"
#include "report/history.h"

static const char old_pods[] = "rules: [{use: pod-lifetime, with: {max_age: 1d}}]";

/* As the first release with a history wrote it. */
static const char first_format[] = "{\"version\": 1, \"since\": \"2026-01-15T11:00:00Z\"}\n"
                                   "\"shop\"\n\"web-\"\n\"n1\"\n\"Deployment\"\n\"web\"\n\"old\"\n"
                                   "\"3d old\"\n\"surge\"\n\"evicted\"\n\"n2\"\n"
                                   "[1768478404,12,7,8,1,2,\"a\",3,4,5,6,7,8,9,2,\"b\",10,0]\n"
                                   "\"job\"\n\"solo\"\n\"evict\"\n"
                                   "[1768478400,null,9,0,11,12,\"\",3,0,0,6,7,13,9,0,\"\",0,0]\n";

static bool read_text(struct scene *scene, const char *text, struct history *history) {
    return history_read(history, json_build(scene->pool, "{'history.jsonl':%s}", text), "ops", &scene->error);
}

/* One process. The caller frees its log. */
static char *observe(struct scene *scene, const struct value *policy) {
    static unsigned runs;
    scene->model = scene->model ? scene->model : model_new(scene->snapshot, &scene->settings);
    struct text_writer writer;
    struct log log = {.out = text_writer_open(&writer)};
    char *token = text_format("%016x", ++runs);
    struct keeper keeper = {.namespace = text_copy("ebbtide"), .log = &log};
    struct chronicle chronicle = {.keeper = &keeper};
    struct observer observer = {model_connect(scene->model), &log, telemetry_new(), policy,
                                .chronicle = &chronicle};
    struct executor_input input = {.world = observer.world,
                                   .question = {.policy = observer.policy, .watchdog = own_watchdog()},
                                   .audience = observer_audience(&observer),
                                   .token = token,
                                   .keeper = &keeper,
                                   .evictions_per_second = 10};
    plan_free(&scene->report);
    executor_run(&input, &scene->report, &scene->error);
    observer_finish(&observer, &scene->report);
    world_drain(observer.world);
    telemetry_free(observer.telemetry);
    chronicle_clear(&chronicle);
    keeper_clear(&keeper);
    free(token);
    return text_writer_close(&writer);
}

static struct history history_in(const struct scene *scene) {
    struct history history;
    struct error error = {0};
    assert_accepted("the history", chronicle_read(model_connect(scene->model), "ebbtide", &history, &error),
                    &error);
    return history;
}

static void assert_whole(const struct scene *scene, size_t count) {
    struct history history = history_in(scene);
    assert_int_equal(history.count, count);
    LIST_EACH (row, &history) {
        assert_text("the rule", row->rule, "pod-lifetime");
        assert_true(*row->reason && row->landed && row->replacement && !row->failure);
        assert_in_range(row->ready_at - row->time, 9, 45);
        LIST_EACH (other, &history)
            assert_true(other == row || !text_equal(other->replacement, row->replacement));
    }
    history_clear(&history);
}

static void add_web(struct scene *scene) {
    add_nodes(scene->snapshot, 3, 8);
    add_workload(scene->snapshot, (struct sketch){"web", "012", "Deployment", .cores = 1});
}

static void the_first_format_opens_whole_and_is_written_the_same(void **state) {
    struct scene *scene = *state;
    struct history history;
    assert_accepted("it", read_text(scene, first_format, &history), &scene->error);
    assert_int_equal(history.count, 2);
    assert_text("the name", history.items[1].name, "web-a");
    assert_text("the replacement", history.items[1].replacement, "web-b");
    assert_text("the landing", history.items[1].landed, "n2");
    assert_int_equal(history.items[1].ready_at, NOON + 16);
    assert_true(!history.items[0].workload.kind && !history.items[0].landed && !history.items[0].ready_at);
    assert_text("the text", VALUE_TEXT(history_write(&history, scene->pool, NULL), "history.jsonl"),
                first_format);
    history_clear(&history);
}

static void what_cannot_be_read_is_refused_with_its_line_and_the_mend(void **state) {
    struct scene *scene = *state;
    static const char *const lines[] = {
        "[1768478400,null,9,0,14,12,\"\",3,0,0,6,7,13,9,0,\"\",0,0]",
        "[1768478400,null,9,0,0,12,\"\",3,0,0,6,7,13,9,0,\"\",0,0]",
        "[1768478400,null,9,0,11,12,\"\",3,4,0,6,7,13,9,0,\"\",0,0]",
        "[1768478400,-1,9,0,11,12,\"\",3,0,0,6,7,13,9,0,\"\",0,0]",
        "[1e99,null,9,0,11,12,\"\",3,0,0,6,7,13,9,0,\"\",0,0]",
        "[1768478400,null,9,0,11,12,\"\",3,0,0,6,7,13,9,0,\"\",0]",
        "[1768478400,nu",
        "{}",
    };
    struct history history;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char *text = text_format("%s%s", first_format, lines[i]);
        assert_false(read_text(scene, text, &history));
        assert_true(text_glob("*damaged*line 17*kubectl delete configmap -n ops ebbtide-history",
                              scene->error.message));
        free(text);
    }
    assert_false(read_text(scene, "{\"version\": 2}\n", &history));
    assert_true(text_glob("*newer release*upgrade ebbtide", scene->error.message));
}

static void a_full_history_drops_its_oldest_rows_and_says_how_far_it_reaches(void **state) {
    struct scene *scene = *state;
    struct history history = {.since = NOON}, kept;
    for (int i = 0; i < 12000; i++) {
        const struct value *texts = NULL;
        char *json = text_format("[\"service-%d\",\"service-%d-7d9c6b5f44-%05x\",\"ip-10-0-%d.ec2.internal\","
                                 "\"it is %dh old, and the limit is 24h\"]",
                                 i % 500, i % 500, i, i % 200, i % 300);
        texts = json_parse(scene->pool, json, strlen(json), &scene->error);
        const char *name = value_text(value_at(texts, 1)), *node = value_text(value_at(texts, 2));
        LIST_PUSH(&history, (struct history_row){NOON + i,
                                                 "shop",
                                                 name,
                                                 node,
                                                 "pod-lifetime",
                                                 value_text(value_at(texts, 3)),
                                                 "evict",
                                                 "evicted",
                                                 {"Deployment", value_text(value_at(texts, 0))},
                                                 name,
                                                 node,
                                                 NOON + i + 12,
                                                 history_tag(name),
                                                 .replacement_tag = 54321});
        free(json);
    }
    const char *text = VALUE_TEXT(history_write(&history, scene->pool, NULL), "history.jsonl");
    assert_in_range(strlen(text), HISTORY_MOST_BYTES - 200, HISTORY_MOST_BYTES + 100);
    assert_accepted("it", read_text(scene, text, &kept), &scene->error);
    assert_in_range(kept.count, 9000, 10000);
    assert_int_equal(kept.items[kept.count - 1].time, NOON + 11999);
    assert_int_equal(kept.since, NOON + 12000 - kept.count);
    history_clear(&history);
    history_clear(&kept);
}

static void a_replacement_that_never_starts_is_recorded_as_failed(void **state) {
    struct scene *scene = *state;
    add_web(scene);
    scene->settings.faults.never_starts = 1;
    for (int run = 0; run < 2; run++) {
        free(observe(scene, compile_policy(scene->pool, old_pods)));
        model_idle(scene->model, 3600);
    }
    struct history history = history_in(scene);
    assert_int_equal(history.count, 1);
    assert_true(text_glob("its replacement web-* was not Ready within *", history.items[0].failure));
    const struct value *report = report_history_value(scene->pool, &history, NOON);
    assert_int_equal(value_integer(value_get(value_at(value_get(report, "rules"), 0), "failures"), 0), 1);
    struct headline headline = headline_of("history", report);
    assert_text("the page's top", headline.remarks, " 1 replacement failed.");
    headline_free(&headline);
    history_clear(&history);
}

static void a_later_run_fills_in_what_the_first_did_not_wait_for(void **state) {
    struct scene *scene = *state;
    add_web(scene);
    free(observe(scene, compile_policy(scene->pool, old_pods)));
    struct history history = history_in(scene);
    assert_int_equal(history.count, 3);
    assert_int_equal(history.items[2].ready_at, 0);
    history_clear(&history);
    model_idle(scene->model, HOUR);
    free(observe(scene, compile_policy(scene->pool, old_pods)));
    assert_whole(scene, 3);
}

static void wherever_a_process_dies_the_next_tells_of_each_eviction_once(void **state) {
    struct scene *scene = *state;
    add_web(scene);
    static const char *const policies[] = {
        old_pods, "method: surge\nrules: [{use: pod-lifetime, with: {max_age: 1d}}]"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        const struct value *policy = compile_policy(scene->pool, policies[i]);
        for (bool died = true; died; scene->model = NULL) {
            scene->settings.faults.death_at += 3;
            free(observe(scene, policy));
            died = model_has_died(scene->model);
            model_settings(scene->model)->faults.death_at = 0;
            for (int runs = 0; runs < 2; runs++) {
                model_idle(scene->model, MINUTE);
                free(observe(scene, policy));
            }
            assert_whole(scene, 3);
            model_free(scene->model);
        }
        assert_true(scene->settings.faults.death_at > 10);
        scene->settings.faults.death_at = 0;
    }
}

static bool count_writes(void *context, const char *kind, const char *name) {
    (void)kind;
    *(int *)context += text_equal(name, HISTORY_CONFIG_MAP);
    return false;
}

static void many_moves_share_a_write_and_another_writers_rows_stay(void **state) {
    struct scene *scene = *state;
    int writes = 0;
    add_nodes(scene->snapshot, 3, 8);
    add_workload(scene->snapshot, (struct sketch){"web", .nodes = "012012012012012012012012012012"});
    add_object(
        scene->snapshot,
        json_build(scene->pool,
                   "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'namespace':'ebbtide','name':%s},"
                   "'data':{'history.jsonl':%s}}",
                   HISTORY_CONFIG_MAP, first_format));
    scene->settings.forbids = count_writes;
    scene->settings.context = &writes;
    scene->settings.faults.conflict = 0.2;
    free(observe(
        scene, compile_policy(
                   scene->pool,
                   "pacing: false\nlimits: {total: 30}\nrules: [{use: pod-lifetime, with: {max_age: 1d}}]")));
    assert_in_range(writes, 1, 3);
    assert_true(count_spent(&scene->report) >= 10);
    struct history history = history_in(scene);
    assert_int_equal(history.count, count_spent(&scene->report) + 2);
    assert_int_equal(history.since, NOON - HOUR);
    history_clear(&history);
}

static bool forbid_history(void *context, const char *kind, const char *name) {
    (void)context, (void)kind;
    return text_equal(name, HISTORY_CONFIG_MAP);
}

static void trouble_with_it_is_one_warning_and_stops_nothing(void **state) {
    struct scene *scene = *state;
    static const struct {
        const char *text, *mend;
    } cases[] = {
        {"{", "kubectl delete configmap"}, {"{\"version\":2}", "upgrade ebbtide"}, {"", "ebbtide rbac"}};
    add_web(scene);
    scene->settings.start_seconds = 100;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scene->settings.forbids = *cases[i].text ? NULL : forbid_history;
        scene->model = model_new(scene->snapshot, &scene->settings);
        model_put(scene->model, json_build(scene->pool,
                                           "{'apiVersion':'v1','kind':'ConfigMap','metadata':{'namespace':"
                                           "'ebbtide','name':%s},'data':{'history.jsonl':%s}}",
                                           HISTORY_CONFIG_MAP, cases[i].text));
        char *log = observe(scene, compile_policy(scene->pool, old_pods)),
             *warning = strstr(log, "without keeping a history");
        assert_outcomes(scene, "web-0 evicted, web-1 evicted, web-2 evicted");
        assert_int_equal(scene->error.kind, ERROR_NONE);
        assert_true(warning && strstr(warning, cases[i].mend) && !strstr(warning + 1, "without keeping"));
        const struct value *left =
            snapshot_get(model_truth(scene->model), "v1/ConfigMap", "ebbtide", HISTORY_CONFIG_MAP);
        assert_text("what is left", VALUE_TEXT(left, "data", "history.jsonl"), cases[i].text);
        free(log);
        model_free(scene->model);
        scene->model = NULL;
    }
}

static void a_subject_is_typed_as_for_explain_or_as_for_kubectl(void **state) {
    struct scene *scene = *state;
    static const struct {
        const char *operand, *namespace, *found;
    } cases[] = {
        {NULL, NULL, "solo, web-a"},
        {"shop", NULL, "web-a"},
        {NULL, "job", "solo"},
        {"job/solo", NULL, "solo"},
        {"shop/web", NULL, "web-a"},
        {"shop/web-a", "shop", "web-a"},
        {"shop/web-b", NULL, "web-a"},
        {"web", "shop", "web-a"},
        {"deploy/web", "shop", "web-a"},
        {"deployments.apps/web", NULL, "web-a"},
        {"shop/Deployment/web", NULL, "web-a"},
        {"shop/pod/web-b", NULL, "web-a"},
        {"shop/sts/web", NULL, "? shop/web"},
        {"web-a", NULL, "? shop/web-a"},
        {"shop/wbe", NULL, "? shop/web"},
        {"shopp", NULL, "? shop"},
        {"shop/web", "job", "refused"},
        {"shop/", NULL, "refused"},
        {"a/b/c/d", NULL, "refused"},
    };
    struct history history;
    assert_true(read_text(scene, first_format, &history));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct subject subject;
        char *found = NULL;
        if (!subject_parse(&subject, scene->pool, cases[i].operand, cases[i].namespace, &history,
                           &scene->error))
            found = text_copy("refused");
        else
            LIST_EACH (row, &history)
                if (subject_selects(&subject, row))
                    text_add_item(&found, "%s", row->name);
        char *meant = found ? NULL : subject_suggest(&subject, &history);
        found = found ? found : text_format("? %s", meant ? meant : "");
        assert_text(cases[i].found, found, cases[i].found);
        free(meant);
        free(found);
    }
    history_clear(&history);
}

struct notes {
    void (*send)(struct world *world, const struct world_request *request);
    char *warnings;
};

static struct notes notes;

static void overhear(struct world *world, const struct world_request *request) {
    if (request->verb == WORLD_NOTE && (request->warning || text_equal(request->reason, "SurgeUndone")))
        text_add_item(&notes.warnings, "%s %s/%s", request->reason, request->kind, request->uid);
    notes.send(world, request);
}

static void failed_replacements_and_the_breaker_are_warnings_on_their_workloads(void **state) {
    struct scene *scene = *state;
    add_nodes(scene->snapshot, 3, 8);
    add_workload(scene->snapshot, (struct sketch){"a", "01", .kind = "Deployment"});
    add_workload(scene->snapshot, (struct sketch){"b", "01", .kind = "StatefulSet"});
    add_workload(scene->snapshot, (struct sketch){"c", "01", .kind = "Deployment"});
    scene->settings.faults.never_starts = 1;
    scene->model = model_new(scene->snapshot, &scene->settings);
    struct world *world = model_connect(scene->model);
    notes.send = world->send;
    world->send = overhear;
    for (int runs = 0; runs < 2; runs++) {
        free(observe(scene, compile_policy(scene->pool, old_pods)));
        model_idle(scene->model, 10 * MINUTE);
    }
    static const char *const expected[] = {"ReplacementFailed Deployment/deployment-a",
                                           "ReplacementFailed StatefulSet/b",
                                           "ReplacementFailed Deployment/deployment-c",
                                           "BreakerOpened Deployment/deployment-a",
                                           "BreakerOpened StatefulSet/b",
                                           "BreakerOpened Deployment/deployment-c"};
    assert_non_null(notes.warnings);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const char *found = strstr(notes.warnings, expected[i]);
        assert_true(found && !strstr(found + 1, expected[i]));
    }
    free(notes.warnings);
}

static bool refuse_all(void *context, const struct value *pod) {
    (void)context, (void)pod;
    return true;
}

static void an_undone_surge_is_told_on_its_workload(void **state) {
    struct scene *scene = *state;
    add_web(scene);
    scene->settings.refuses = refuse_all;
    scene->model = model_new(scene->snapshot, &scene->settings);
    struct world *world = model_connect(scene->model);
    notes.warnings = NULL;
    notes.send = world->send;
    world->send = overhear;
    free(observe(scene, compile_policy(scene->pool,
                                       "method: surge\nrules: [{use: pod-lifetime, with: {max_age: 1d}}]")));
    assert_text("the Events", notes.warnings, "SurgeUndone Deployment/deployment-web");
    free(notes.warnings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(the_first_format_opens_whole_and_is_written_the_same),
        SCENE_TEST(what_cannot_be_read_is_refused_with_its_line_and_the_mend),
        SCENE_TEST(a_full_history_drops_its_oldest_rows_and_says_how_far_it_reaches),
        SCENE_TEST(a_replacement_that_never_starts_is_recorded_as_failed),
        SCENE_TEST(a_later_run_fills_in_what_the_first_did_not_wait_for),
        SCENE_TEST(wherever_a_process_dies_the_next_tells_of_each_eviction_once),
        SCENE_TEST(many_moves_share_a_write_and_another_writers_rows_stay),
        SCENE_TEST(trouble_with_it_is_one_warning_and_stops_nothing),
        SCENE_TEST(a_subject_is_typed_as_for_explain_or_as_for_kubectl),
        SCENE_TEST(failed_replacements_and_the_breaker_are_warnings_on_their_workloads),
        SCENE_TEST(an_undone_surge_is_told_on_its_workload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
