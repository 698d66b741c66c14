local function run(body, key)
  local text = ("return { %s = function(pod, params, cluster)\n%s\nend }"):format(key or "evict", body)
  return plan({ rule = "mine.lua", files = { ["mine.lua"] = text }, cluster = { pod({ name = "a" }) } })
end

local function gives(body, expected)
  assert.equal(expected, (run(body).evictions[1] or {}).reason)
end

describe("the sandbox", function()
  it("has exactly these globals", function()
    gives(
      "local names = {} for name in pairs(_ENV) do names[#names + 1] = name end return table.concat(names, ' ')",
      "assert ebbtide error getmetatable ipairs math next pairs pcall print rawequal rawget rawlen rawset "
        .. "require select setmetatable string table tonumber tostring type utf8"
    )
  end)

  for _, case in ipairs({
    { "xpcall", "return xpcall(print, print)", "mine.lua:2: xpcall is not available" },
    { "coroutines", "return coroutine.wrap(print)", 'mine.lua:2: there is no variable "coroutine"' },
    { "load", "return load('return 1')", 'there is no variable "load"' },
    { "the clock", "return os.time()", "the time is cluster.now" },
    { "files", "return io.open('x')", "io is not available" },
    { "a misspelt global", "return tostrng(1)", 'did you mean "tostring"?' },
    { "random numbers", "return math.random()", "field 'random'" },
    { "bytecode from a string method", "return ('').dump(print)", 'no field "dump"' },
    {
      "a field of a string",
      "return pod.namespace.name",
      'mine.lua:2: this value is a string, which has no field "name"',
    },
    { "a misspelt method of a string", "return pod.name:uper()", 'did you mean "upper"?' },
    { "a string as a list", "for _ in ipairs(pod.name) do end", "a string, not a list" },
    { "a pod as labels", "return ebbtide.matches('a=b', pod)", "expected, got a pod)" },
    { "a node as a string", "return string.upper(pod.node)", "string expected, got a node)" },
    { "a pod as a method's argument", "return pod.name:find(pod)", "string expected, got a pod)" },
    { "a pod as patterns", "return ebbtide.glob(pod, 'a')", "list expected, got a pod)" },
    { "a map as a list", "return ebbtide.contains(pod.metadata, 'name')", "list expected, got the map)" },
    { "a pod as the reason", "return pod", "or nil, not a pod" },
    { "a glob's swapped arguments", "return ebbtide.glob(pod.name, 'a*')", "the pattern comes first" },
    { "swapped arguments with a list", "return ebbtide.glob({ pod.name }, 'a*')", "the pattern comes first" },
    { "finalizers", "setmetatable({}, { __gc = print })", "may not have __gc" },
    { "weak tables", "setmetatable({}, { __mode = 'k' })", "may not have __mode" },
    { "addresses", "return ('%5p'):format({})", "%p is not available" },
    { "writing to an object", "pod.labels.x = 1", "mine.lua:2: the map is read-only" },
    { "writing with rawset", "rawset(pod, 'name', 'b')", "table expected" },
    { "replacing a view's metatable", "setmetatable(pod, {})", "table expected" },
    { "sorting a view", "table.sort(cluster.pods)", "sort a copy" },
    { "keys that have no order", "for _ in pairs({ [{}] = 1 }) do end", "keys of type table have no order" },
    { "require after loading", "require('other')", "only while the rule loads" },
    { "endless recursion", "local function f() return 1 + f() end f()", "mine.lua:2:" },
    { "an error that is a table", "error({})", "mine.lua:2: table" },
    { "an error without a place", "error('plain', 0)", "mine.lua:2: plain" },
    { "a number as the reason", "return 7", "mine.lua:1: evict must return a reason" },
    { "a rank that is not a number", "return 'go', 0 / 0", "a number as the rank" },
  }) do
    it("refuses " .. case[1], function()
      local result = run(case[2])
      assert.raised(result, { message = case[3] })
      assert.kept(result, "a")
    end)
  end

  for _, case in ipairs({
    { "hides the metatable of strings", "return tostring(getmetatable(''))", "false" },
    { "hides the metatable of views", "return tostring(getmetatable(pod))", "false" },
    { "prints no address", "return ('%s %s '):format({}, print) .. tostring({})", "table function table" },
    {
      "lets a glob's text have a star if a pattern has one, or there is none",
      "local glob = ebbtide.glob return tostring(glob('b*', '*') or glob({ 'b*', 'c' }, '*') or glob({}, '*'))",
      "false",
    },
    { "keeps a literal percent sign", "return ('100%%p'):format()", "100%p" },
    {
      "gives whole numbers as integers",
      "return tostring(pod.age) .. ' ' .. pod.node.allocatable.cpu",
      "3600 4",
    },
    { "lets pcall catch an ordinary error", "return select(2, pcall(error, 'caught'))", "caught" },
    {
      "visits keys in order",
      "local s = '' for k in pairs({ b = 1, a = 1, [10] = 1, [2.5] = 1, [true] = 1 }) do s = s .. tostring(k) .. ' ' end return s",
      "true 2.5 10 a b ",
    },
    {
      "orders next as it orders pairs",
      "local s = '' for k in next, { z = 1, m = 1, a = 1, k = 1 } do s = s .. k end return s",
      "akmz",
    },
    {
      "skips a key that was cleared during the loop",
      "local t, s = { a = 1, b = 1, c = 1 }, '' for k in pairs(t) do t.b = nil s = s .. k end return s",
      "ac",
    },
    {
      "sorts stably",
      "local t = {} for i = 1, 9 do t[i] = i end table.sort(t, function(a, b) return a % 2 < b % 2 end) return table.concat(t)",
      "246813579",
    },
    {
      "keeps the items of a table whose metatable gains __mode later",
      "local meta = {} local t = setmetatable({}, meta) meta.__mode = 'kv' t[1] = {} "
        .. "for i = 1, 20 do local _ = ('x'):rep(1 << 10):rep(1 << 10) end return type(t[1]) .. meta.__mode",
      "tablekv",
    },
    {
      "keeps the globals when their metatable gains __mode",
      "rawset(getmetatable(_ENV), '__' .. 'mode', 'v') kept = {} "
        .. "for i = 1, 20 do local _ = ('x'):rep(1 << 10):rep(1 << 10) end return type(kept)",
      "table",
    },
    {
      "runs no finalizer that a metatable gains later",
      "local meta, ran = {}, false setmetatable({}, meta) meta.__gc = function() ran = true end "
        .. "for i = 1, 20 do local _ = ('x'):rep(1 << 10):rep(1 << 10) end return tostring(ran)",
      "false",
    },
    {
      "does not count the arguments of calls that failed",
      "local big = ('x'):rep(1 << 10):rep(1 << 10) "
        .. "for i = 1, 80 do pcall(ebbtide.matches, 'a=b', { big .. i, 1 / 0 }) end return 'done'",
      "done",
    },
    {
      "does not count garbage as memory",
      "for i = 1, 30 do local _ = ('x'):rep(1 << 10):rep(10 << 10) end return 'done'",
      "done",
    },
  }) do
    it(case[1], function()
      gives(case[2], case[3])
    end)
  end

  for _, case in ipairs({
    { "a growing table", "local t, s = {}, ('x'):rep(1 << 16) while true do t[#t + 1] = s .. #t end" },
    {
      "a small table whose copy is huge",
      "local t, key = {}, ('x'):rep(1 << 20) for i = 1, 200 do t[i] = { [key] = 1, ['k' .. i] = 1 } end "
        .. "pcall(ebbtide.matches, 'a=b', t)",
    },
    { "a huge selector", "pcall(ebbtide.matches, ('key,'):rep(2 << 20), {})" },
    { "one huge string", "return ('x'):rep(1 << 30)" },
    {
      "a doubling string under pcall",
      "while true do pcall(function() local s = 'x' while true do s = s .. s end end) end",
    },
    { "a refused allocation that pcall hides", "pcall(string.rep, 'x', 1 << 30) return 'go'" },
  }) do
    it("stops " .. case[1], function()
      local result = run(case[2])
      assert.raised(result, { message = "mine.lua:2: stopped, since it took over 64 MiB of memory" })
      assert.kept(result, "a")
    end)
  end

  for name, body in pairs({
    ["tallies by new keys"] = "for i = 1, 200 do plan:tally({}, big:rep(1 << 10) .. i) end",
    ["moves for new reasons"] = "for i = 1, 200000 do plan:move(plan.pods[1], { accept = function() return false, big .. i end }) end",
  }) do
    it("counts what the planner keeps for " .. name, function()
      local text = "local big = ('x'):rep(1 << 10) return { balance = function(_, _, plan) %s end }"
      local result = plan({
        rule = "mine.lua",
        files = { ["mine.lua"] = text:format(body) },
        cluster = { node({ name = "n1" }), node({ name = "n2" }), pod({ name = "a", node = "n1" }) },
      })
      assert.raised(result, { message = "64 MiB of memory" })
    end)
  end

  it("cuts a reason that is too long for a report", function()
    local reason = run("return ('é'):rep(100000)").evictions[1].reason
    assert(#reason < 1200 and utf8.len(reason), "the reason is short and whole")
  end)

  it("keeps one rule's changes from another", function()
    local result = plan({
      policy = { rules = { { use = "first.lua" }, { use = "second.lua" } } },
      files = {
        ["first.lua"] = "string.upper, math.pi, leak = nil, 3, 1 return { evict = function() end }",
        ["second.lua"] = "return { evict = function() return ('pi'):upper() .. math.pi .. tostring(rawget(_ENV, 'leak')) end }",
      },
      cluster = { pod({ name = "a" }) },
    })
    assert.evicted(result, "a", { reason = "PI3.1415926535898nil" })
  end)

  for name, message in pairs({
    ["../up"] = "cannot require",
    ["/etc/passwd"] = "cannot require",
    ["util.lua"] = "cannot require",
    host = "host.lua",
    policy = "policy.lua",
  }) do
    it("does not require " .. name, function()
      assert.refused(function()
        plan({ rule = "mine.lua", files = { ["mine.lua"] = ("require(%q)"):format(name) }, cluster = {} })
      end, message)
    end)
  end

  it("requires a file beside the rule", function()
    local files = {
      ["mine.lua"] = "local util = require('lib.util') return { evict = function() return util.why end }",
      ["lib/util.lua"] = "return { why = 'from the module' }",
    }
    local result = plan({ rule = "mine.lua", files = files, cluster = { pod({ name = "a" }) } })
    assert.evicted(result, "a", { reason = "from the module" })
  end)

  for name, case in pairs({
    ["a string in cp1252"] = { "mine.lua:2:", "\nreturn { protect = function() return 'K\246ln' end }" },
    ["a comment in cp1252, after CRLF"] = { "mine.lua:3:", "\r\n\r\n-- \147why\148\r\nreturn {}" },
    ["half a character, after CR"] = { "mine.lua:2:", "return {}\r-- \195" },
    ["a module in cp1252"] = { "util.lua:1:", "require('util')", "return 'K\246ln'" },
  }) do
    it("refuses " .. name, function()
      assert.refused(function()
        plan({ rule = "mine.lua", files = { ["mine.lua"] = case[2], ["util.lua"] = case[3] }, cluster = {} })
      end, case[1] .. " this line is not UTF-8")
    end)
  end

  it("loads no bytecode", function()
    assert.refused(function()
      plan({ rule = "mine.lua", files = { ["mine.lua"] = "\27LuaT" }, cluster = {} })
    end, "binary chunk")
  end)
end)

describe("a failure", function()
  local function with(key, text, extra)
    local rules = { { use = "pod-lifetime", with = { max_age = "1s" } }, { use = "mine.lua", match = extra } }
    return plan({
      policy = { rules = key == "evict" and { rules[2] } or rules },
      files = { ["mine.lua"] = text },
      cluster = { pod({ name = "a" }), pod({ name = "b" }), pod({ name = "c", namespace = "other" }) },
    })
  end

  it("of an evict rule for one pod leaves its other proposals", function()
    local result = with("evict", "return { evict = function(pod) assert(pod.name ~= 'b') return true end }")
    assert.raised(result, { rule = "mine" })
    assert.equal("default/b", result.errors[1].pod)
    assert.evicts_exactly(result, { "a", "c" })
  end)

  it("of a guard for one pod keeps that pod", function()
    local result = with("protect", "return { protect = function(pod) assert(pod.name ~= 'b') end }")
    assert.raised(result, { rule = "mine" })
    assert.held(result, "b", { by = "mine", reason = "the guard failed: " })
    assert.evicts_exactly(result, { "a", "c" })
  end)

  it("by overrunning takes back the rule's earlier proposals", function()
    local result =
      with("evict", "return { evict = function(pod) return pod.name == 'a' or ('x'):rep(1 << 30) end }")
    assert.raised(result, { message = "memory" })
    assert.evicts_exactly(result, {})
  end)

  it("by overrunning makes a guard keep its whole scope, also what it had let go", function()
    local text = "return { protect = function(pod) return pod.name == 'b' and ('x'):rep(1 << 30) end }"
    local result = with("protect", text, { namespaces = { "default" } })
    assert.raised(result, { message = "memory" })
    assert.held(result, "a", { by = "mine" })
    assert.evicts_exactly(result, { "c" })
  end)

  it("of a guard's prepare keeps every pod, and what it printed", function()
    local result =
      with("protect", "return { prepare = function() print('x', 1) error('no') end, protect = print }")
    assert.raised(result, { message = "mine.lua:1: no" })
    assert.evicts_exactly(result, {})
    assert.equal("x 1", result.prints[1].text)
  end)
end)
