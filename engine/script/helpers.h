/* The global `ebbtide`: helpers for globs, selectors, units and text. */
#ifndef EBBTIDE_SCRIPT_HELPERS_H
#define EBBTIDE_SCRIPT_HELPERS_H

#include "script/view.h"

/* Ended by a NULL name. */
extern const struct view_field helpers[];

/* Can raise. */
void helpers_open(lua_State *state);

/* The selector that a string spells, or a table gives, in the store. Can raise. */
const struct value *helpers_take_selector(lua_State *state, int index, struct sandbox_store *store,
                                          struct error *error);

#endif
