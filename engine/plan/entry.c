#include "plan/entry.h"

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "plan/planner.h"

/* For each entry, so that one that fails or prints for every pod leaves a readable report. */
enum {
    MOST_ERRORS = 20,
    MOST_PRINTS = 1000,
};

static const char *path_of(struct planner *planner, const struct pod *pod) {
    return pod ? planner_text(planner, "%s/%s", pod->namespace->name, pod->name) : NULL;
}

static void record_print(void *context, const char *text) {
    struct entry *entry = context;
    struct planner *planner = entry->planner;
    if (entry->prints > MOST_PRINTS || (planner->focus && entry->judging && entry->judging != planner->focus))
        return;
    text = entry->prints++ < MOST_PRINTS ? planner_text(planner, "%s", text) : "(further lines are left out)";
    LIST_PUSH(&planner->prints, json_build(planner->pool, "{'rule':%s,'pod':%s,'text':%s}",
                                           entry->settings.name, path_of(planner, entry->judging), text));
}

static void record_error(struct entry *entry, const char *message) {
    struct planner *planner = entry->planner;
    if (entry->error_messages.count >= MOST_ERRORS || map_get(&entry->error_messages, message))
        return;
    *map_place(&entry->error_messages, message) = entry;
    LIST_PUSH(&planner->errors, json_build(planner->pool, "{'rule':%s,'message':%s,'pod':%s}",
                                           entry->settings.name, message, path_of(planner, entry->judging)));
}

static int64_t count_evictions(void *context, const struct node *node, const char *owner_uid) {
    struct entry *entry = context;
    entry->counts_evictions = entry->settings.guard;
    return departures_count(&entry->planner->departures, node, owner_uid);
}

static void open_entry(struct planner *planner, struct entry *entry, const struct value *settings,
                       const struct value *drop) {
    *entry = (struct entry){.planner = planner,
                            .settings = policy_read_entry(settings),
                            .scope = {.entry = &entry->settings},
                            .seconds = value_number(value_get(drop, "seconds"), 0),
                            .failure = VALUE_TEXT(drop, "message")};
    if (entry->settings.guard)
        entry->verdict_kinds = memory_zeroed(planner->cluster->pods.count, sizeof *entry->verdict_kinds);
    if (entry->failure)
        record_error(entry, entry->failure);
    VALUE_EACH (print, value_get(drop, "prints"))
        LIST_PUSH(&planner->prints, print);
}

void entries_open(struct planner *planner, const struct value *const *drops) {
    const struct value *all = planner->policy.entries;
    struct map by_name = {0};
    planner->entry_count = value_count(all);
    planner->entries = memory_zeroed(planner->entry_count, sizeof *planner->entries);
    for (size_t i = 0; i < planner->entry_count; i++) {
        open_entry(planner, &planner->entries[i], value_at(all, i), drops[i]);
        *map_place(&by_name, planner->entries[i].settings.name) = &planner->entries[i];
    }
    for (size_t i = 0; i < planner->entry_count; i++)
        VALUE_EACH (name, value_get(value_at(all, i), "guards"))
            LIST_PUSH(&planner->entries[i].guards, map_get(&by_name, value_text(name)));
    map_clear(&by_name, NULL);
}

void entry_retire(struct entry *entry) {
    while (entry->rules.count > 0)
        script_rule_free(entry->rules.items[--entry->rules.count]);
}

void entries_close(struct planner *planner) {
    for (struct entry *entry = planner->entries; entry < planner->entries + planner->entry_count; entry++) {
        entry_retire(entry);
        map_clear(&entry->holds, NULL);
        free(entry->rules.items);
        free(entry->guards.items);
        free(entry->verdict_kinds);
        map_clear(&entry->reasons, NULL);
        map_clear(&entry->error_messages, NULL);
    }
    free(planner->entries);
}

struct entry *entry_time(struct planner *planner, struct entry *entry) {
    struct entry *earlier = planner->timed;
    if (!planner->input->timed || entry == earlier)
        return earlier;
    double now = clock_monotonic();
    if (earlier)
        earlier->seconds += now - planner->timed_since;
    planner->timed = entry;
    planner->timed_since = now;
    return earlier;
}

static void drop(struct entry *entry, const char *message) {
    entry->failure = planner_text(entry->planner, "%s", message);
    if (!entry->planner->dropping)
        entry->planner->dropping = entry;
}

static void add_rule(struct entry *entry, const struct value *use) {
    struct planner *planner = entry->planner;
    if (entry->failure)
        return;
    struct script_setting setting = {.watchdog = planner->watchdog,
                                     .owner = (int)(entry - planner->entries),
                                     .cluster = planner->cluster,
                                     .print = record_print,
                                     .evictions = count_evictions,
                                     .context = entry,
                                     .coverage = planner->input->coverage};
    struct script_rule *rule = script_rule_new(use, &setting);
    LIST_PUSH(&entry->rules, rule);
    struct script_answer answer = script_rule_prepare(rule);
    if (answer.verdict != SCRIPT_SILENT)
        drop(entry, answer.text);
}

void entry_prepare(struct entry *entry) {
    entry_time(entry->planner, entry);
    add_rule(entry, entry->settings.value);
    VALUE_EACH (use, entry->settings.when)
        add_rule(entry, use);
}

static const struct value *use_at(const struct entry *entry, size_t index) {
    return index == 0 ? entry->settings.value : value_at(entry->settings.when, index - 1);
}

/* A rule that has not asked for pods without a node may rely on `pod.node`. A guard then cannot let one go.
 */
static struct verdict ask(struct entry *entry, size_t index, const struct pod *pod) {
    if (!pod->node && !value_is_true(value_get(use_at(entry, index), "unscheduled")))
        return entry->settings.guard
                   ? (struct verdict){.kind = VERDICT_KEEPS,
                                      .reason = "it has no node, and the guard lacks unscheduled = true"}
                   : (struct verdict){.kind = VERDICT_NO_OPINION};
    entry->judging = pod;
    struct entry *asker = entry_time(entry->planner, entry);
    struct script_answer answer = script_rule_ask(entry->rules.items[index], pod);
    entry_time(entry->planner, asker);
    struct verdict verdict = {.kind = VERDICT_NO_OPINION, .rank = answer.rank, .to = answer.to};
    if (answer.verdict != SCRIPT_SILENT)
        verdict.reason = planner_text(entry->planner, "%s", answer.text);
    if (answer.verdict == SCRIPT_SPOKE)
        verdict.kind = entry->settings.guard ? VERDICT_KEEPS : VERDICT_PROPOSES;
    else if (answer.verdict != SCRIPT_SILENT)
        verdict.kind = VERDICT_FAILED;
    if (answer.verdict == SCRIPT_RAISED)
        record_error(entry, verdict.reason);
    else if (answer.verdict == SCRIPT_OVERRAN)
        drop(entry, answer.text);
    entry->judging = NULL;
    return verdict;
}

static struct verdict apply_conditions(struct entry *entry, const struct pod *pod, struct verdict verdict) {
    for (size_t i = 1; i < entry->rules.count && verdict.kind == VERDICT_PROPOSES; i++) {
        struct verdict condition = ask(entry, i, pod);
        const char *name = VALUE_TEXT(use_at(entry, i), "use");
        if (condition.kind == VERDICT_PROPOSES)
            condition.reason = planner_text(entry->planner, "%s; %s", verdict.reason, condition.reason);
        else if (condition.kind == VERDICT_NO_OPINION)
            condition.reason =
                planner_text(entry->planner, "%s, but %s does not propose it", verdict.reason, name);
        verdict = (struct verdict){condition.kind, condition.reason, verdict.rank,
                                   verdict.to ? verdict.to : condition.to};
    }
    return verdict;
}

struct verdict entry_judge_conditions(struct entry *entry, const struct pod *pod) {
    return apply_conditions(entry, pod, (struct verdict){.kind = VERDICT_PROPOSES, .reason = ""});
}

void entry_balance(struct entry *entry, struct script_plan *plan, bool uncordons) {
    struct script_answer answer = script_rule_balance(entry->rules.items[0], plan, uncordons);
    if (answer.verdict == SCRIPT_SPOKE)
        entry->why_idle = uncordons ? NULL : planner_text(entry->planner, "%s", answer.text);
    else if (answer.verdict != SCRIPT_SILENT)
        drop(entry, answer.text);
}

const char *entry_why_stranded(const struct entry *entry, const struct pod *pod) {
    return entry->planner->model && pod->node && !pod->node->alive
               ? "its node is not Ready, and a balance rule moves no pod off such a node"
               : NULL;
}

bool entry_meets_vetoes(const struct entry *entry) {
    return entry->settings.balances && entry->settings.predicts && entry->planner->objectors.count > 0;
}

const char *entry_veto(const struct entry *entry, const struct pod *pod, const struct node *node) {
    struct planner *planner = entry->planner;
    for (size_t i = 0; entry_meets_vetoes(entry) && i < planner->objectors.count; i++) {
        struct entry *objector = planner->objectors.items[i];
        struct script_answer answer = script_rule_veto(objector->rules.items[0], pod, node);
        if (answer.verdict == SCRIPT_RAISED || answer.verdict == SCRIPT_OVERRAN)
            drop(objector, answer.text);
        if (answer.text)
            return planner_text(planner, "it would undo the work of %s: %s", objector->settings.name,
                                answer.text);
    }
    return NULL;
}

/* Only a guard's considered answer is waived: one that failed might have had more to say. */
static struct verdict apply_waiver(struct entry *entry, const struct pod *pod, struct verdict verdict) {
    const char *annotation = VALUE_TEXT(entry->settings.value, "waived_by");
    const struct value *given = value_get(pod->annotations, annotation);
    if (verdict.kind != VERDICT_KEEPS || !given || value_is_text(given, "false"))
        return verdict;
    return (struct verdict){.kind = VERDICT_WAIVED,
                            .reason = planner_text(entry->planner, "%s, but it has the annotation %s",
                                                   verdict.reason, annotation)};
}

static struct verdict judge(struct entry *entry, const struct pod *pod) {
    const char *exclusion = scope_exclusion(&entry->scope, pod);
    if (exclusion)
        return (struct verdict){.kind = VERDICT_OUT_OF_SCOPE,
                                .reason = pod == entry->planner->focus ? exclusion : NULL};
    if (entry->failure)
        return (struct verdict){.kind = VERDICT_FAILED, .reason = entry->failure};
    if (entry->settings.balances) {
        const char *stranded = entry_why_stranded(entry, pod);
        return (struct verdict){.kind = stranded ? VERDICT_OUT_OF_SCOPE : VERDICT_NO_OPINION,
                                .reason = stranded};
    }
    struct verdict verdict = ask(entry, 0, pod);
    if (verdict.kind == VERDICT_NO_OPINION)
        return verdict;
    return (entry->settings.guard ? apply_waiver : apply_conditions)(entry, pod, verdict);
}

struct verdict entry_judge(struct entry *entry, const struct pod *pod) {
    if (pod == entry->planner->focus) {
        if (entry->focus_verdict.kind == VERDICT_UNASKED || entry->counts_evictions)
            entry->focus_verdict = judge(entry, pod);
        return entry->focus_verdict;
    }
    if (!entry->settings.guard || entry->counts_evictions)
        return judge(entry, pod);
    if (entry->verdict_kinds[pod->index] != VERDICT_UNASKED)
        return (struct verdict){.kind = entry->verdict_kinds[pod->index],
                                .reason = map_get_address(&entry->reasons, pod)};
    struct verdict verdict = judge(entry, pod);
    entry->verdict_kinds[pod->index] = (uint8_t)verdict.kind;
    if (verdict.reason)
        *map_place_address(&entry->reasons, pod) = (void *)verdict.reason;
    return verdict;
}

struct verdict entry_judge_at(struct entry *entry, const struct pod *pod, int64_t time) {
    struct planner *planner = entry->planner;
    size_t prints = planner->prints.count, own_prints = entry->prints;
    planner->cluster->now = time;
    struct verdict verdict = judge(entry, pod);
    planner->cluster->now = planner->input->now;
    planner->prints.count = prints;
    entry->prints = own_prints;
    return verdict;
}
