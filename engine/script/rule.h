/* A rule, running in a sandbox of its own. */
#ifndef EBBTIDE_SCRIPT_RULE_H
#define EBBTIDE_SCRIPT_RULE_H

#include "script/balance.h"
#include "script/setting.h"

enum script_verdict {
    SCRIPT_SILENT,
    SCRIPT_SPOKE,
    SCRIPT_RAISED,
    SCRIPT_OVERRAN, /* its time or memory; the rule is of no further use */
};

struct script_answer {
    enum script_verdict verdict;
    const char *text; /* the reason, or the error with file and line; valid until the rule's next call */
    double rank;
    const struct node_list
        *to; /* where `evict` wants the replacement, or NULL; it lasts as long as the rule */
};

enum {
    SCRIPT_SECONDS_FOR_ONE_POD = 2
};

/* In the message of a rule that was stopped for its time. */
#define SCRIPT_TOO_SLOW " of time; look for an endless loop"
#define SCRIPT_HUNG "stopped, since it hung in one call"

struct script_rule;

/* An empty sandbox with the budgets of a rule. For engine/script alone. */
struct sandbox *script_rule_sandbox(const struct script_setting *setting);

/* `use` is an ebbtide.Use of lua/meta/compiled.lua. It must outlive the rule. */
struct script_rule *script_rule_new(const struct value *use, const struct script_setting *setting);
void script_rule_free(struct script_rule *rule);

/* Runs the rule's file and its `prepare`. This comes first, and is silent if it succeeds. */
struct script_answer script_rule_prepare(struct script_rule *rule);

/* Asks the rule's `protect` or `evict`. */
struct script_answer script_rule_ask(struct script_rule *rule, const struct pod *pod);

/* Runs the rule's `balance`, or its `uncordon`. The plan must outlive the rule, whose vetoes read it later.
 * It speaks if it says why it found nothing to do. */
struct script_answer script_rule_balance(struct script_rule *rule, struct script_plan *plan, bool uncordons);
bool script_rule_has_vetoes(const struct script_rule *rule);
/* Speaks if the rule objects to the pod's move to that node. */
struct script_answer script_rule_veto(struct script_rule *rule, const struct pod *pod,
                                      const struct node *node);

/* Runs a rule's file outside any plan, and returns what host.load_rule() does. `asked` may be NULL. */
const struct value *script_rule_describe(struct value_pool *pool, const struct value *source,
                                         const char *asked, const struct value *params,
                                         const struct script_setting *setting, struct error *error);

#endif
