-- What the specs of the translation share.
local balancing = {
  RemoveDuplicates = true,
  RemovePodsViolatingTopologySpreadConstraint = true,
  LowNodeUtilization = true,
  HighNodeUtilization = true,
}

-- A profile that enables each { name, args }.
local function profile(plugins, evictor)
  local configs, sets = { { name = "DefaultEvictor", args = evictor } }, {}
  for _, plugin in ipairs(plugins) do
    local point = balancing[plugin[1]] and "balance" or "deschedule"
    sets[point] = sets[point] or { enabled = {} }
    table.insert(sets[point].enabled, plugin[1])
    table.insert(configs, { name = plugin[1], args = plugin[2] })
  end
  return { name = "p", pluginConfig = configs, plugins = sets }
end

local function v1alpha2(plugins, evictor, top)
  local policy = { apiVersion = "descheduler/v1alpha2", profiles = { profile(plugins, evictor) } }
  for key, value in pairs(top or {}) do
    policy[key] = value
  end
  return policy
end

local function merged(first, second)
  local all = {}
  for _, each in ipairs({ first, second }) do
    for key, value in pairs(each) do
      all[key] = value
    end
  end
  return all
end

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    table.insert(list, word)
  end
  return list
end

-- A row has a sentence, what `policy_of` takes, and the pods that go, their number, or a part of the refusal.
local function cases(policy_of, cluster, rows)
  for _, row in ipairs(rows) do
    it(row[1], function()
      local function run()
        return plan({ policy = policy_of(row[2]), cluster = row.cluster or cluster })
      end
      if row.refused then
        assert.refused(run, row.refused)
      elseif type(row[3]) == "number" then
        assert.equal(row[3], #run().evictions)
      else
        assert.evicts_exactly(run(), type(row[3]) == "string" and words(row[3]) or row[3])
      end
    end)
  end
end

return {
  cases = cases,
  merged = merged,
  profile = profile,
  v1alpha2 = v1alpha2,
  words = words,
  spare = node({ name = "spare" }),
  required = "requiredDuringSchedulingIgnoredDuringExecution",
  preferred = "preferredDuringSchedulingIgnoredDuringExecution",
}
