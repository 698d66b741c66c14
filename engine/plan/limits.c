#include "plan/limits.h"

#include "plan/planner.h"

struct limit_account {
    int64_t limits[LIMIT_SCOPES];   /* -1 where none is set */
    struct map spent[LIMIT_SCOPES]; /* by the name of the node or namespace, to an int64_t */
};

/* The pods without a node share the allowance of one. */
struct subject {
    const char *names[LIMIT_SCOPES];
};

static struct subject subject_at(const char *node, const char *namespace) {
    return (struct subject){
        {[LIMIT_TOTAL] = "", [LIMIT_PER_NODE] = *node ? node : "no node", [LIMIT_PER_NAMESPACE] = namespace}};
}

static struct subject subject_of(const struct pod *pod) {
    return subject_at(pod_node_name(pod), pod->namespace->name);
}

/* Without an entry, the policy's. */
static struct limit_account *account_of(const struct planner *planner, const struct entry *entry) {
    return &planner->limits.accounts[entry ? (size_t)(entry - planner->entries) : planner->entry_count];
}

static void charge_account(struct limit_account *account, struct subject subject, int sign) {
    for (enum limit_scope scope = LIMIT_TOTAL; scope < LIMIT_SCOPES; scope++)
        if (account->limits[scope] >= 0)
            *map_counter(&account->spent[scope], subject.names[scope]) += sign;
}

static void charge(const struct planner *planner, const struct entry *entry, struct subject subject,
                   int sign) {
    if (entry)
        charge_account(account_of(planner, entry), subject, sign);
    charge_account(account_of(planner, NULL), subject, sign);
}

void limits_open(struct planner *planner) {
    struct limits *limits = &planner->limits;
    limits->count = planner->entry_count + 1;
    limits->accounts = memory_zeroed(limits->count, sizeof *limits->accounts);
    for (size_t i = 0; i < limits->count; i++) {
        const struct value *given =
            i < planner->entry_count ? planner->entries[i].settings.limits : planner->policy.limits;
        for (enum limit_scope scope = LIMIT_TOTAL; scope < LIMIT_SCOPES; scope++)
            limits->accounts[i].limits[scope] = value_integer(value_get(given, policy_limit_keys[scope]), -1);
    }
    for (size_t i = 0; i < planner->moves.count; i++) {
        const struct move *move = &planner->moves.items[i];
        if (move_is_spent(move))
            charge(planner, planner_entry_of(planner, move), subject_at(move->node, move->namespace), 1);
    }
    for (size_t i = 0; i < planner->departures.in_background.count; i++)
        charge(planner, NULL, subject_of(planner->departures.in_background.items[i].data), 1);
}

void limits_close(struct planner *planner) {
    for (size_t i = 0; i < planner->limits.count; i++)
        for (size_t scope = 0; scope < LIMIT_SCOPES; scope++)
            map_clear(&planner->limits.accounts[i].spent[scope], free);
    free(planner->limits.accounts);
}

static bool is_spent(const struct limit_account *account, enum limit_scope scope, const char *name) {
    const int64_t *spent = account->limits[scope] >= 0 ? map_get(&account->spent[scope], name) : NULL;
    return account->limits[scope] >= 0 && (spent ? *spent : 0) >= account->limits[scope];
}

bool limits_are_spent(const struct planner *planner, const struct entry *entry) {
    return is_spent(account_of(planner, entry), LIMIT_TOTAL, "");
}

static const char *exhausted(struct planner *planner, const struct entry *entry, struct decision *decision) {
    static const char *const places[] = {
        [LIMIT_TOTAL] = "in all", [LIMIT_PER_NODE] = "on ", [LIMIT_PER_NAMESPACE] = "in "};
    const struct limit_account *account = account_of(planner, entry);
    struct subject subject = subject_of(decision->pod);
    for (enum limit_scope scope = LIMIT_TOTAL; scope < LIMIT_SCOPES; scope++) {
        if (!is_spent(account, scope, subject.names[scope]))
            continue;
        decision->limit = scope;
        decision->obstacle =
            planner_text(planner, "%s %d %s", entry ? entry->settings.name : "", scope, subject.names[scope]);
        return planner_text(planner, "the %s's limit of %lld %s%s is reached (limits.%s)",
                            entry ? "entry" : "policy", (long long)account->limits[scope], places[scope],
                            subject.names[scope], policy_limit_keys[scope]);
    }
    return NULL;
}

struct refusal limits_check(struct planner *planner, struct decision *decision) {
    const char *reason = exhausted(planner, decision->entry, decision);
    reason = reason ? reason : exhausted(planner, NULL, decision);
    return (struct refusal){reason ? "limits" : NULL, reason};
}

void limits_spend(struct planner *planner, const struct decision *decision, int sign) {
    charge(planner, decision->entry, subject_of(decision->pod), sign);
}
