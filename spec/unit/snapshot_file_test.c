#include "support.h"

#include "cluster/snapshot_file.h"

#define HEADER "{'apiVersion':'v1','kind':'List','ebbtide':{'format':1,"
#define NODE "{'apiVersion':'v1','kind':'Node','metadata':{'name':'n1'}}"
#define POD "{'apiVersion':'v1','kind':'Pod','metadata':{'name':'p','namespace':'a'}}"
#define SAVED HEADER "'kinds':['v1/Node','v1/Pod']},'items':[\n" NODE ",\n" POD "\n]}\n"
#define KUBECTL_YAML                                                                                         \
    "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: p\n    namespace: a\n"    \
    "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n1\nkind: List"

struct row {
    const char *text, *expected;
};

static bool read_bytes(struct snapshot *snapshot, const char *bytes, size_t length, struct error *error) {
    char *path = temporary_file(bytes, length);
    bool fine = snapshot_file_read(snapshot, path, NULL, error);
    remove_file(path);
    return fine;
}

static bool read_text(struct snapshot *snapshot, const char *text, struct error *error) {
    char *quoted = double_quoted(text);
    bool fine = read_bytes(snapshot, quoted, strlen(quoted), error);
    free(quoted);
    return fine;
}

static struct snapshot *snapshot_of(struct value_pool *pool, const char *text) {
    struct error error;
    struct snapshot *snapshot = snapshot_new(pool);
    assert_accepted(text, read_text(snapshot, text, &error), &error);
    return snapshot;
}

/* Frees the snapshot. */
static char *save(struct snapshot *snapshot) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    snapshot_file_write(snapshot, out);
    fclose(out);
    snapshot_free(snapshot);
    return text;
}

static void assert_saved(const char *input, struct snapshot *snapshot, const char *expected) {
    char *text = save(snapshot);
    assert_quoted(input, text, expected);
    free(text);
}

static void assert_text_refused(struct value_pool *pool, const char *text, const char *message) {
    struct error error;
    struct snapshot *snapshot = snapshot_new(pool);
    char *pattern = text_format("%s/ebbtide-??????:%s", P_tmpdir, message);
    assert_refused(text, read_text(snapshot, text, &error), &error, pattern);
    free(pattern);
    snapshot_free(snapshot);
}

static void every_form_of_a_cluster_gives_the_same_snapshot(void **state) {
    static const char *const rows[] = {
        SAVED,
        "{'apiVersion':'v1','items':[" POD "," NODE "],'kind':'List','metadata':{'resourceVersion':''}}",
        KUBECTL_YAML "\nmetadata:\n  resourceVersion: ''\n",
        POD "\n" NODE POD,
        "\xEF\xBB\xBF\r\n" POD "\r\n" NODE "\r\n",
        "\xEF\xBB\xBF" KUBECTL_YAML,
        "# two documents\n---\n" POD "\n---\n---\n" NODE "\n...\n",
        "{apiVersion: v1, kind: List, items: [" POD ", " NODE "]}",
        "{'kind':'NodeList','apiVersion':'v1','metadata':{'continue':''},'items':[{'metadata':{'name':'n1'}}]"
        "}\n"
        "{'kind':'PodList','apiVersion':'v1','items':[{'metadata':{'name':'p','namespace':'a','managedFields'"
        ":[]}}]}",
        "apiVersion: v1\nitems:\n- metadata: {name: n1}\nkind: NodeList\n---\n"
        "apiVersion: v1\nitems:\n- metadata: {name: p, namespace: a}\nkind: PodList\n",
    };
    EACH_ROW (row, rows)
        assert_saved(*row, snapshot_of(*state, *row), SAVED);
}

static void a_file_may_be_longer_than_a_chunk(void **state) {
    char *rows[] = {repeated(POD, " ", 200000, NODE), repeated("", "# note\n", 30000, KUBECTL_YAML)};
    EACH_ROW (row, rows) {
        assert_saved(*row, snapshot_of(*state, *row), SAVED);
        free(*row);
    }
}

static void utf16_from_powershell_is_read(void **state) {
    char *rows[] = {double_quoted(SAVED), double_quoted(KUBECTL_YAML)};
    EACH_ROW (row, rows) {
        char wide[1024] = "\xFF\xFE";
        for (size_t i = 0; (*row)[i]; i++)
            wide[2 + 2 * i] = (*row)[i];
        struct error error;
        struct snapshot *snapshot = snapshot_new(*state);
        assert_accepted(*row, read_bytes(snapshot, wide, 2 + 2 * strlen(*row), &error), &error);
        assert_saved(*row, snapshot, SAVED);
        free(*row);
    }
}

static void a_dash_is_standard_input(void **state) {
    struct error error;
    struct snapshot *snapshot = snapshot_new(*state);
    char *path = temporary_file(KUBECTL_YAML, strlen(KUBECTL_YAML));
    assert_non_null(freopen(path, "r", stdin));
    remove_file(path);
    assert_accepted("-", snapshot_file_read(snapshot, "-", NULL, &error), &error);
    assert_refused("-", snapshot_file_read(snapshot, "-", NULL, &error), &error, "standard input:1: *empty*");
    assert_saved("-", snapshot, SAVED);
}

static void empty_kinds_and_the_latest_time_are_kept(void **state) {
    static const struct row rows[] = {
        {"{'apiVersion':'v1','items':[],'kind':'List'}", HEADER "'kinds':[]},'items':[\n]}\n"},
        {"apiVersion: apps/v1\nitems: null\nkind: DaemonSetList\n",
         HEADER "'kinds':['apps/v1/DaemonSet']},'items':[\n]}\n"},
        {HEADER "'taken':'2026-01-15T13:00:00+01:00','kinds':['v1/Pod']},'items':[]}" HEADER
                "'taken':'2025-01-01T00:00:00Z','kinds':['v1/Node']},'items':[]}",
         HEADER "'taken':'2026-01-15T12:00:00Z','kinds':['v1/Node','v1/Pod']},'items':[\n]}\n"},
    };
    EACH_ROW (row, rows)
        assert_saved(row->text, snapshot_of(*state, row->text), row->expected);
}

#define VERSION(text) HEADER "'kubernetes':'" text "','kinds':[]},'items':[]}"
#define KUBELET(text)                                                                                        \
    "{'apiVersion':'v1','kind':'Node','metadata':{'name':'" text                                             \
    "'},'status':{'nodeInfo':{'kubeletVersion':'" text "'}}}"

static void the_version_is_the_stated_one_or_else_the_newest_kubelets(void **state) {
    static const struct {
        const char *first, *second;
        int minor;
    } rows[] = {
        {NODE, POD, 0},
        {VERSION("1.34"), VERSION("1.9"), 34},
        {KUBELET("v1.31.2-gke.7") KUBELET("unknown"), KUBELET("v1.33.0+k3s1") KUBELET("v1.9.0"), 33},
        {KUBELET("v1.35.0"), VERSION("1.34"), 34},
        {VERSION("1.34"), KUBELET("v1.35.0"), 34},
    };
    EACH_ROW (row, rows) {
        struct error error;
        struct snapshot *snapshot = snapshot_of(*state, row->first);
        assert_accepted(row->second, read_text(snapshot, row->second, &error), &error);
        assert_int_equal(snapshot->kubernetes, row->minor);
        char *saved = save(snapshot);
        snapshot = snapshot_of(*state, saved);
        assert_int_equal(snapshot->kubernetes, row->minor);
        snapshot_free(snapshot);
        free(saved);
    }
}

static void a_custom_resource_keeps_its_own_items(void **state) {
    static const struct row rows[] = {
        {"{'apiVersion':'a.io/v1','items':[{'b':1}],'kind':'Basket','metadata':{'name':'c'}}",
         "a.io/v1/Basket"},
        {"{apiVersion: a.io/v1, kind: AllowList, metadata: {name: c}, items: [{b: 1}]}", "a.io/v1/AllowList"},
    };
    EACH_ROW (row, rows) {
        struct snapshot *snapshot = snapshot_of(*state, row->text);
        assert_json(row->text, value_get(snapshot_get(snapshot, row->expected, NULL, "c"), "items"),
                    "[{'b':1}]");
        snapshot_free(snapshot);
    }
}

static void a_wrong_file_is_refused_with_its_line_and_cause(void **state) {
    static const struct row rows[] = {
        {"", "1: the snapshot is empty*"},
        {"# nothing\n---\n", "1: the snapshot is empty*"},
        {"No resources found\n", "1: expected a Kubernetes object*"},
        {POD "\n{'a':nope}", "2: invalid JSON near*"},
        {"a: 1\n\tb: 2\n", "2: invalid YAML*"},
        {KUBECTL_YAML "\n" KUBECTL_YAML, "13: the key \"apiVersion\" is given twice*---*"},
        {"{'kind':'List','items':[\n" POD ",\n{'metadata':{'name':'q'}}]}", "3: *has no kind*"},
        {"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: p, labels: {canary: no}}\n",
         "4: Pod p: metadata.labels.canary must be text*"},
        {"apiVersion: v1\nkind: list\nitems: []\n", "1: *write `kind: List`"},
        {"apiVersion:\u00a0v1\nkind: Pod\n", "1: *no-break space*"},
        {"kind: Pod\nmetadata: {ownerReferences: [{controller:\u00a0true}]}\n", "2: *no-break space*"},
        {"{'kind':'PodList','items':[]}", "1: this PodList has no apiVersion*"},
        {"apiVersion: v1\nkind: List\n", "1: *under `items`; is it cut short?"},
        {"apiVersion: v1\nkind: List\nitems: {a: 1}\n", "1: *under `items`*"},
        {"{'kind':'List','items':[\n{'kind':'List','items':[]}]}", "2: this list is inside a list*"},
        {"{'kind':'PodList','apiVersion':'v1','metadata':{'continue':'x'},'items':[]}", "1: *one page*"},
        {"{'kind':'Status','apiVersion':'v1','message':'forbidden'}", "1: *Status \"forbidden\"*"},
        {"{'kind':'Table','apiVersion':'meta.k8s.io/v1'}", "1: this is a summary*"},
        {"apiVersion: ebbtide/v1\nkind: Policy\n", "1: *give it with --policy"},
        {"apiVersion: v1\nkind: Config\n", "1: *give it with --kubeconfig"},
        {"{'kind':'List','ebbtide':{'format':2},'items':[]}", "1: *use a newer ebbtide"},
        {"{'kind':'List','ebbtide':{},'items':[]}", "1: *needs a format number*"},
        {HEADER "'kinds':['Pod']},'items':[]}", "1: ebbtide.kinds must hold*"},
        {HEADER "'kinds':[],'kubernetes':1.3},'items':[]}", "1: ebbtide.kubernetes must be*"},
        {HEADER "'kinds':[],'taken':7},'items':[]}", "1: ebbtide.taken: *"},
    };
    EACH_ROW (row, rows)
        assert_text_refused(*state, row->text, row->expected);
}

static void an_unreadable_path_is_named(void **state) {
    static const struct row rows[] = {{"absent", "cannot read absent: No such file*"},
                                      {"/proc/self/mem", "cannot read /proc/self/mem: Input/output error"}};
    struct snapshot *snapshot = snapshot_new(*state);
    EACH_ROW (row, rows) {
        struct error error;
        assert_refused(row->text, snapshot_file_read(snapshot, row->text, NULL, &error), &error,
                       row->expected);
    }
    snapshot_free(snapshot);
}

static void a_list_that_is_cut_anywhere_is_refused(void **state) {
    static const char *const rows[] = {SAVED, KUBECTL_YAML "\n"};
    EACH_ROW (row, rows) {
        for (int length = 0; (*row)[length + 1]; length++) {
            char *text = text_format("%.*s", length, *row);
            assert_text_refused(*state, text, "[1-9]*");
            free(text);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(every_form_of_a_cluster_gives_the_same_snapshot),
        POOL_TEST(a_file_may_be_longer_than_a_chunk),
        POOL_TEST(utf16_from_powershell_is_read),
        POOL_TEST(a_dash_is_standard_input),
        POOL_TEST(empty_kinds_and_the_latest_time_are_kept),
        POOL_TEST(the_version_is_the_stated_one_or_else_the_newest_kubelets),
        POOL_TEST(a_custom_resource_keeps_its_own_items),
        POOL_TEST(a_wrong_file_is_refused_with_its_line_and_cause),
        POOL_TEST(an_unreadable_path_is_named),
        POOL_TEST(a_list_that_is_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
