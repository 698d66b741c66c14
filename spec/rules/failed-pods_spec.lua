describe("failed-pods", function()
  local function failed(name, fields)
    fields = fields or {}
    fields.name, fields.phase, fields.age = name, "Failed", fields.age or "2h"
    return pod(fields)
  end

  local function ended(reason, code)
    return { { name = "main", state = { terminated = { reason = reason, exitCode = code } } } }
  end

  local function clear(with, ...)
    return plan({ rule = "failed-pods", with = with, cluster = { ... } })
  end

  it("clears only Failed pods, the oldest first", function()
    local others =
      { pod({ name = "done", phase = "Succeeded", age = "9d" }), pod({ name = "up", age = "9d" }) }
    local result = clear({}, failed("a"), failed("b", { age = "3d" }), others)
    assert.evicts_exactly(result, { "a", "b" })
    assert.order(result, { "b", "a" })
  end)

  it("waits an hour unless told otherwise, and a pod of just that age goes", function()
    local pods =
      { failed("at", { age = "1h" }), failed("under", { age = "59m59s" }), failed("new", { age = "0s" }) }
    assert.evicts_exactly(clear({}, pods), { "at" })
    assert.evicts_exactly(clear({ min_age = "0s" }, pods), { "at", "under", "new" })
  end)

  local moment_ago = "2026-01-15T11:59:55Z"
  local just_ended = { { name = "main", state = { terminated = { exitCode = 1, finishedAt = moment_ago } } } }
  for what, status in pairs({
    ["a container"] = { containerStatuses = just_ended },
    ["an init container"] = { initContainerStatuses = just_ended },
    ["a condition"] = { conditions = { { type = "DisruptionTarget", lastTransitionTime = moment_ago } } },
  }) do
    it("counts min_age from the end that " .. what .. " shows", function()
      local step = failed("step", { status = status })
      assert.kept(clear({}, step), "step")
      assert.evicted(clear({ min_age = "5s" }, step), "step", { reason = "5s ago" })
      assert.evicted(clear({ like_descheduler = true }, step), "step", { reason = "is 2h old" })
    end)
  end

  local pods = {
    failed("evicted", { status = { reason = "Evicted" } }),
    failed("blank", { status = { reason = "" } }),
    failed("killed", { status = { containerStatuses = ended("OOMKilled", 137) } }),
    failed("job", { owner = "Job/report", status = { containerStatuses = ended("Error", 1) } }),
    failed(
      "unpulled",
      { status = { containerStatuses = { { state = { waiting = { reason = "ErrImagePull" } } } } } }
    ),
    failed("setup", { status = { initContainerStatuses = ended("Error", 2) } }),
  }
  for _, case in ipairs({
    { "the pod's own reason", { reasons = { "Evicted" } }, { "evicted" } },
    { "why a container waits or ended", { reasons = { "ErrImagePull", "Error" } }, { "unpulled", "job" } },
    { "no empty reason", { reasons = { "" } }, {} },
    { "any listed exit code", { exit_codes = { 1, 2, 137 } }, { "killed", "job" } },
    {
      "reasons and codes together",
      { reasons = { "Error", "Evicted" }, exit_codes = { 1, 137 } },
      { "job" },
    },
    { "an init container's reason", { reasons = { "Error" }, init_containers = true }, { "job", "setup" } },
    { "an init container's code", { exit_codes = { 2 }, init_containers = true }, { "setup" } },
    { "the owner's kind", { exit_codes = { 1, 137 }, exclude_owner_kinds = { "Job" } }, { "killed" } },
  }) do
    it("goes by " .. case[1], function()
      assert.evicts_exactly(clear(case[2], pods), case[3])
    end)
  end

  it("names the cause, where there is one", function()
    assert.evicted(clear({}, pods), "evicted", { reason = "failed with Evicted, 2h ago" })
    assert.evicted(clear({}, pods), "blank", { reason = "failed, 2h ago" })
    assert.evicted(clear({ exit_codes = { 137 } }, pods), "killed", { reason = "with exit code 137" })
  end)

  it("refuses an empty list, which could mean all or none", function()
    assert.refused(function()
      clear({ reasons = {} }, pods)
    end, "reasons")
  end)
end)
