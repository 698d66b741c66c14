/* One Lua state, with capped memory and time. Private to engine/script.
 *
 * Touch the state only inside call_run(): under the cap even pushing a string can raise, so a function
 * that runs there holds no resource that the sandbox does not own. */
#ifndef EBBTIDE_SCRIPT_SANDBOX_H
#define EBBTIDE_SCRIPT_SANDBOX_H

#include "base/map.h"
#include "base/value.h"
#include "script/setting.h"

#include <lauxlib.h>
#include <lua.h>

enum sandbox_overrun {
    SANDBOX_WITHIN_BUDGET,
    SANDBOX_OUT_OF_TIME,
    SANDBOX_OUT_OF_MEMORY,
};

/* Values made from Lua's, and what they count against the sandbox's memory. */
struct sandbox_store {
    struct value_pool *pool;
    size_t charged;
};

struct sandbox {
    struct watch watch; /* first, so that the watchdog's callbacks find the sandbox */
    lua_State *state;
    struct script_setting setting;
    struct value_pool *pool;      /* for values made from Lua's; whatever a raise strands goes with it */
    struct sandbox_store passing; /* see sandbox_passing_store() */
    size_t memory_used, memory_limit;
    volatile sig_atomic_t overrun;
    char place[WATCHDOG_PLACE_SIZE]; /* where it overran */
    char message[1024];              /* of the last call that failed */

    const char *file;            /* the main file, for messages that have no line */
    const struct value *needs;   /* the kinds that `cluster` lets it read */
    const struct value *queries; /* the same for samples */
    const struct value *texts;   /* by path: the files that `require` knows */
    const char *embedded_files;  /* the prefix of the modules that `require` finds in the program */
    bool needs_by_flag;          /* they are named with --needs, and not in a rule */
    bool loading;                /* `require` works */
    bool reads_files;            /* a file that `texts` lacks is read, and added there */
    struct map sound_selectors;  /* the addresses of those that were checked, since one can be long */
    void *owner;

    /* Of a balance rule. */
    void *scratch; /* a block that is being turned into a table */
    const struct pod *candidate_pod;
    struct candidate *candidate;
    bool vetoes;
};

/* The budgets are `watch`'s seconds and `memory_limit`; the caller sets the other members too. */
struct sandbox *sandbox_new(const struct script_setting *setting, double seconds, size_t memory_limit);
void sandbox_free(struct sandbox *sandbox);

struct sandbox *sandbox_of(lua_State *state);

/* Names the innermost line of Lua in the sandbox that has this watch. It allocates nothing. */
void sandbox_locate(struct watch *watch, char place[WATCHDOG_PLACE_SIZE]);

/* Raises if a call that ended with this status overran, so that `pcall` cannot swallow that. */
void sandbox_check_budget(lua_State *state, int status);

/* Counts memory that the host keeps for the Lua code, and raises if that is too much. */
void sandbox_charge(lua_State *state, size_t bytes);

/* The store for values that one call needs. They are never released, so a raise strands nothing: asking for
 * the store again may empty it. */
struct sandbox_store *sandbox_passing_store(lua_State *state);

/* Raises the message of an error. */
int sandbox_raise(lua_State *state, const struct error *error);

#endif
