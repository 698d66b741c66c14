/* The one converter between values and plain Lua tables. lua/meta/host.lua says how lists and nulls look. */
#ifndef EBBTIDE_SCRIPT_CONVERT_H
#define EBBTIDE_SCRIPT_CONVERT_H

#include "script/sandbox.h"

/* Pushes a deep copy. Can raise. */
void convert_push(lua_State *state, const struct value *value);
/* Pushes the value as JSON text, and NULL as an empty map. Can raise. */
void convert_push_json(lua_State *state, const struct value *value);
void convert_push_list_mark(lua_State *state);

/* Pushes a copy of the text, and frees it. Can raise. */
void convert_push_owned(lua_State *state, char *text);
void convert_push_owned_bytes(lua_State *state, char *bytes, size_t length);

/* Returns a reference in the sandbox's pool. A function becomes {"function": LINE}. Can raise. */
const struct value *convert_take(lua_State *state, int index);
/* The same in a store, which is charged for it. */
const struct value *convert_take_into(lua_State *state, int index, struct sandbox_store *store);
/* Counts bytes that are about to go into the store, and raises if that is too much. */
void convert_charge(lua_State *state, struct sandbox_store *store, size_t bytes);

#endif
