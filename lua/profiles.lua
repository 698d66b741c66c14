-- The shipped profiles: the policy files directly in config/. Each opens with a comment that sums it up.
local Place = require("place")
local host = require("host")
local tables = require("tables")
local wording = require("wording")

local profiles = {}

-- At most one profile of each set can be used, and for this reason.
local rivals = {
  {
    names = {
      "compact-and-scale",
      "consolidate",
      "kubevirt-relieve-and-migrate",
      "lifecycle-and-utilization",
      "long-lifecycle",
      "rebalance",
    },
    why = "each has its own idea of how full a node should be",
  },
  {
    names = { "compact-and-scale", "topology-and-duplicates" },
    why = "one packs the pods that the other spreads",
  },
  {
    names = { "soft-topology-and-duplicates", "topology-and-duplicates" },
    why = "one repairs the soft constraints that the other leaves alone",
  },
}

---@return string[] sorted
function profiles.names()
  local names = {}
  for _, path in ipairs(host.embedded_paths("config/")) do
    names[#names + 1] = path:match("^config/([^/]+)%.yaml$")
  end
  return names
end

---@param name string
---@param place ebbtide.Place where it was asked for
---@return string
function profiles.path(name, place)
  local names = profiles.names()
  if not ebbtide.contains(names, name) then
    place:refuse("there is no profile %s; %s", wording.show(name), wording.mend(name, names))
  end
  return ("config/%s.yaml"):format(name)
end

---@param name string
---@param other string
---@param place ebbtide.Place
function profiles.check_pair(name, other, place)
  for _, set in ipairs(rivals) do
    if ebbtide.contains(set.names, name) and ebbtide.contains(set.names, other) then
      place:refuse(
        "the profiles %s and %s pull against each other: %s; keep one of them",
        name,
        other,
        set.why
      )
    end
  end
end

---@param name string
---@return { name: string, summary: string, text: string }
function profiles.describe(name)
  local text = assert(host.embedded(profiles.path(name, Place.new("profiles", ""))))
  return { name = name, summary = text:match("^# ([^\n]*)"), text = text }
end

---@return { name: string, summary: string }[]
function profiles.list()
  local list = tables.list()
  for index, name in ipairs(profiles.names()) do
    list[index] = { name = name, summary = profiles.describe(name).summary }
  end
  return list
end

return profiles
