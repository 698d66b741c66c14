/* The globals of a sandbox: the part of Lua's library that is harmless and gives the same result each
 * time, with stand-ins for the functions that do not. Everything here can raise. */
#ifndef EBBTIDE_SCRIPT_GLOBALS_H
#define EBBTIDE_SCRIPT_GLOBALS_H

#include "script/sandbox.h"

void globals_open(lua_State *state);
/* Makes an unknown field of a string an error, since `pod.namespace.name` would pass for an absent value. */
void globals_guard_strings(lua_State *state);

/* Pushes and returns the value as `tostring` gives it, which never shows an address. */
const char *globals_text(lua_State *state, int index);

/* Raises the problem and the name, and suggests the nearest key of the table at `index`. */
int globals_refuse_name(lua_State *state, int index, const char *problem, const char *name);

#endif
