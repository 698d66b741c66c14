#include "plan/limits.h"

#include "base/text.h"
#include "plan/planner.h"

enum {
    SCOPE_COUNT = 3
};

static const struct {
    const char *key, *where;
} scopes[SCOPE_COUNT] = {{"total", "in all"}, {"per_node", "on "}, {"per_namespace", "in "}};

struct limit_account {
    int64_t limits[SCOPE_COUNT];   /* -1 where none is set */
    struct map spent[SCOPE_COUNT]; /* by the name of the node or namespace, to an int64_t */
};

struct subject {
    const char *names[SCOPE_COUNT];
};

/* The pods without a node share the allowance of one. */
static struct subject subject_of(const struct pod *pod) {
    return (struct subject){{"", pod_node_name(pod), pod->namespace->name}};
}

static void charge(struct limit_account *account, struct subject subject, int sign) {
    for (size_t i = 0; i < SCOPE_COUNT; i++)
        if (account->limits[i] >= 0)
            *map_counter(&account->spent[i], subject.names[i]) += sign;
}

static void charge_attempt(struct planner *planner, const struct value *eviction) {
    struct subject subject = {{"", VALUE_TEXT(eviction, "node"), VALUE_TEXT(eviction, "namespace")}};
    for (size_t i = 0; i <= planner->entry_count; i++)
        if (i == planner->entry_count || text_equal(planner->entries[i].name, VALUE_TEXT(eviction, "rule")))
            charge(&planner->limits.accounts[i], subject, 1);
}

void limits_open(struct planner *planner) {
    struct limits *limits = &planner->limits;
    limits->count = planner->entry_count + 1;
    limits->accounts = memory_zeroed(limits->count, sizeof *limits->accounts);
    for (size_t i = 0; i < limits->count; i++) {
        const struct value *owner =
            i < planner->entry_count ? planner->entries[i].settings : planner->input->policy;
        for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
            limits->accounts[i].limits[scope] =
                value_integer(VALUE_PATH(owner, "limits", scopes[scope].key), -1);
    }
    const struct plan_history *history = &planner->input->history;
    for (size_t i = 0; i < history->attempts.count; i++)
        if (history->attempts.items[i].accepted)
            charge_attempt(planner, history->attempts.items[i].eviction);
}

void limits_close(struct limits *limits) {
    for (size_t i = 0; i < limits->count; i++)
        for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
            map_clear(&limits->accounts[i].spent[scope], free);
    free(limits->accounts);
}

/* run/telemetry.c tells the limits apart by the key at the end. */
static const char *exhausted(struct planner *planner, size_t index, const char *whose,
                             struct subject subject) {
    const struct limit_account *account = &planner->limits.accounts[index];
    for (size_t i = 0; i < SCOPE_COUNT; i++) {
        const int64_t *spent = account->limits[i] >= 0 ? map_get(&account->spent[i], subject.names[i]) : NULL;
        if (account->limits[i] >= 0 && (spent ? *spent : 0) >= account->limits[i])
            return planner_text(planner, "the %s's limit of %lld %s%s is reached (limits.%s)", whose,
                                (long long)account->limits[i], scopes[i].where,
                                i > 0 && !*subject.names[i] ? "no node" : subject.names[i], scopes[i].key);
    }
    return NULL;
}

struct refusal limits_check(struct planner *planner, struct decision *decision) {
    struct subject subject = subject_of(decision->pod);
    const char *reason = exhausted(planner, (size_t)(decision->entry - planner->entries), "entry", subject);
    reason = reason ? reason : exhausted(planner, planner->entry_count, "policy", subject);
    return (struct refusal){reason ? "limits" : NULL, reason};
}

void limits_spend_of_policy(struct planner *planner, const struct pod *pod, int sign) {
    charge(&planner->limits.accounts[planner->entry_count], subject_of(pod), sign);
}

void limits_spend(struct planner *planner, const struct decision *decision, int sign) {
    charge(&planner->limits.accounts[decision->entry - planner->entries], subject_of(decision->pod), sign);
    limits_spend_of_policy(planner, decision->pod, sign);
}
