/* What Lua code can do with any view: index, measure, walk and print it. Everything here can raise. */
#ifndef EBBTIDE_SCRIPT_ACCESS_H
#define EBBTIDE_SCRIPT_ACCESS_H

#include "script/view.h"

/* Gives the views of a sandbox their metatable. */
void access_open(lua_State *state);

/* `next`, for a view. */
int access_next(lua_State *state);

#endif
