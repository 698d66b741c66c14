-- Gathers the values that Flux, Argo CD, kustomize or an umbrella chart would hand to Helm.
local host = require("host")
local tables = require("tables")
local values = require("translate.values")
local wording = require("wording")

---@class ebbtide.Release
---@field values ebbtide.Values
---@field place ebbtide.Place
---@field chart string? its name
---@field version any of that chart, as it was written
---@field dependencies table[]? of an umbrella chart whose own values are among `values`
---@field unread { what: string, place: ebbtide.Place }[] further sources of values, which are out of reach

local releases = {}

---@param data any
---@param ... string
---@return any # nil also for null
local function dig(data, ...)
  for _, key in ipairs({ ... }) do
    if not tables.is_map(data) then
      return nil
    end
    data = data[key]
  end
  if data == host.null then
    return nil
  end
  return data
end

---@param data any
---@param key string
---@param place ebbtide.Place of `data`
---@return any[]
local function list_at(data, key, place)
  local list = dig(data, key) or {}
  return tables.is_list(list) and list
    or place:at(key):refuse("%s must be a list, not %s", key, wording.show(list))
end

---Values in the wrong place are dropped, and the chart's default policy would stand in for them.
---@param data any
---@param keys string[]
---@param place ebbtide.Place of `data`
---@param home string
local function refuse_misplaced(data, keys, place, home)
  for _, key in ipairs(keys) do
    if dig(data, key) then
      place:at(key):refuse("%s has no effect here; it belongs under %s", key, home)
    end
  end
end

---Releases of other charts are passed over unread, so that their faults do not count.
---@param data any
---@return boolean
local function is_of_interest(data)
  local text = host.to_json(data or host.null):lower()
  return ebbtide.contains(text, "descheduler") or ebbtide.contains(text, "ebbtide")
end

---@param place ebbtide.Place
---@param chart any its name, path or address
---@param version any
---@return ebbtide.Release
local function new_release(place, chart, version)
  local name = type(chart) == "string" and chart:match("([^/]*)/*$") or nil
  return { values = values.new({}, place), place = place, chart = name, version = version, unread = {} }
end

---@param release ebbtide.Release
---@param place ebbtide.Place
---@param format string
---@param name any
local function note_unread(release, place, format, name)
  table.insert(release.unread, { what = format:format(wording.show(name)), place = place })
end

---@param release ebbtide.Release
---@param data any
---@param place ebbtide.Place
local function add_map(release, data, place)
  if data ~= nil and not tables.is_map(data) then
    place:refuse("%s must be a map, not %s", place.label, wording.show(data))
  end
  release.values = data and values.merge(release.values, values.new(data, place)) or release.values
end

---The lines of a literal block are those of the file. Any other text is counted from its own start.
---@param text string
---@param place ebbtide.Place of the key that holds it
---@param source string the whole file
---@return string name, string text # for `host.parse_yaml`
function releases.embedded(text, place, source)
  local line, count = place:line(), 0
  for written in source:gsub("\r\n?", "\n"):gmatch("([^\n]*)\n") do
    count = count + 1
    if count == line and written:gsub("%s+#.*", ""):find(":%s+|[-+%d]*%s*$") then
      return place.file, ("\n"):rep(count) .. text
    end
  end
  return ("%s[%s]"):format(place.file, place.key), text
end

---@param release ebbtide.Release
---@param text any
---@param place ebbtide.Place
---@param source string
local function add_text(release, text, place, source)
  if type(text) ~= "string" then
    return add_map(release, text, place)
  end
  local name, padded = releases.embedded(text, place, source)
  release.values = values.merge(release.values, values.parse(name, padded, release.place))
end

---@param release ebbtide.Release
---@param path any
---@param place ebbtide.Place
local function add_file(release, path, place)
  if type(path) ~= "string" or path:find("://") then
    return path and note_unread(release, place, "the values file %s", path)
  end
  local file = host.beside(place.file, path)
  local text, problem = host.read_bytes(file)
  local tree = values.parse(file, text or place:refuse("%s", problem), release.place)
  release.values = values.merge(release.values, tree)
end

---A patch to what the chart renders counts if it may touch the policy, the flags or whether it runs.
---@param release ebbtide.Release
---@param patches any[]
---@param place ebbtide.Place
local function note_patches(release, patches, place)
  for index, patch in ipairs(patches) do
    local path = dig(patch, "path") or patch
    local in_file = type(path) == "string" and host.read_file(host.beside(place.file, path))
    local text = host.to_json(patch) .. (in_file or "")
    if text:find("policy%.yaml") or text:find("dry[-_]run") or text:find("suspend") then
      note_unread(release, place:at(index), "the patch under %s", place.key)
    end
  end
end

---@param objects ebbtide.Found[]
---@param reference any with a kind and a name
---@return ebbtide.Found? # nil unless exactly one has them
local function referred_to(objects, reference)
  local matches = {}
  for _, object in ipairs(objects) do
    local kind, name = dig(object.data, "kind"), dig(object.data, "metadata", "name")
    if kind == dig(reference, "kind") and name and name == dig(reference, "name") then
      table.insert(matches, object)
    end
  end
  return #matches == 1 and matches[1] or nil
end

---@param spec any of a HelmRelease
---@param place ebbtide.Place
---@param objects ebbtide.Found[]
---@return ebbtide.Release
local function flux_chart(spec, place, objects)
  if dig(spec, "chartRef") then
    local source = dig(referred_to(objects, spec.chartRef), "data", "spec")
    local chart = dig(source, "url") or dig(source, "chart") or dig(spec, "chartRef", "name")
    local version = dig(source, "ref", "semver") or dig(source, "ref", "tag") or dig(source, "version")
    return new_release(place, chart, version)
  end
  local chart, at = dig(spec, "chart", "spec") or dig(spec, "chart"), place:at("chart"):at("spec")
  local release = new_release(place, dig(chart, "chart") or dig(chart, "name"), dig(chart, "version"))
  if ebbtide.contains({ "GitRepository", "Bucket" }, dig(chart, "sourceRef", "kind") or "") then
    release.version = nil
    note_unread(release, at:at("chart"), "the folder %s", chart.chart)
  end
  for index, path in ipairs(list_at(chart, "valuesFiles", at)) do
    note_unread(release, at:at("valuesFiles"):at(index), "the values file %s", path)
  end
  return release
end

---By kind. Each takes what `releases.of` does.
---@type table<string, fun(object: ebbtide.Found, all: ebbtide.Found[], source: string): ebbtide.Release[]>
local readers = {}

function readers.HelmRelease(object, objects, source)
  local spec, place = dig(object.data, "spec"), object.place:at("spec")
  if not is_of_interest(object.data) then
    return {}
  end
  local release, keys = flux_chart(spec, place, objects), { "values", "valuesFrom" }
  refuse_misplaced(object.data, keys, object.place, "spec")
  refuse_misplaced(dig(spec, "chart"), keys, place:at("chart"), "the release's spec")
  refuse_misplaced(dig(spec, "chart", "spec"), keys, place:at("chart"):at("spec"), "the release's spec")
  refuse_misplaced(spec, { "deschedulerPolicy", "cmdOptions" }, place, "values")
  for index, reference in ipairs(list_at(spec, "valuesFrom", place)) do
    local holder, key = referred_to(objects, reference), dig(reference, "valuesKey") or "values.yaml"
    local field = dig(reference, "kind") == "Secret" and "stringData" or "data"
    local text = dig(holder, "data", field, key)
    if holder and text and not dig(reference, "targetPath") then
      add_text(release, text, holder.place:at(field):at(key), source)
    else
      note_unread(release, place:at("valuesFrom"):at(index), "valuesFrom %s", dig(reference, "name"))
    end
  end
  add_map(release, dig(spec, "values"), place:at("values"))
  note_patches(release, list_at(spec, "postRenderers", place), place:at("postRenderers"))
  return { release }
end

---@param given any a source of an Application
---@param place ebbtide.Place
---@param source string
---@return ebbtide.Release
local function argo_release(given, place, source)
  local helm, at, address = dig(given, "helm"), place:at("helm"), tostring(dig(given, "repoURL"))
  local chart = dig(given, "chart") or ebbtide.starts_with(address, "oci://") and address
  local release = new_release(place, chart or dig(given, "path"), chart and dig(given, "targetRevision"))
  refuse_misplaced(given, { "values", "valuesObject", "valueFiles", "parameters" }, place, "helm")
  refuse_misplaced(helm, { "deschedulerPolicy", "cmdOptions", "valuesInline" }, at, "valuesObject")
  refuse_misplaced(helm, { "valuesFiles", "valuesFile" }, at, "valueFiles")
  if not chart then
    note_unread(release, place:at("path"), "the folder %s", dig(given, "path"))
  end
  for index, path in ipairs(list_at(helm, "valueFiles", at)) do
    note_unread(release, at:at("valueFiles"):at(index), "the values file %s", path)
  end
  local key = dig(helm, "valuesObject") and "valuesObject" or "values"
  if key == "valuesObject" and dig(helm, "values") then
    at:at("values"):warn("values is ignored beside valuesObject, as in Argo CD")
  end
  add_text(release, dig(helm, key), at:at(key), source)
  for index, parameter in ipairs(list_at(helm, "parameters", at)) do
    local name, value = tostring(dig(parameter, "name")), dig(parameter, "value")
    local text, as_string = value == nil and "" or tostring(value), dig(parameter, "forceString") == true
    values.set(release.values, name, text, as_string, at:at("parameters"):at(index))
  end
  for index, parameter in ipairs(list_at(helm, "fileParameters", at)) do
    note_unread(release, at:at("fileParameters"):at(index), "the file %s", dig(parameter, "path"))
  end
  return release
end

function readers.Application(object, _, source)
  local spec, place, found = dig(object.data, "spec"), object.place:at("spec"), {}
  local several = list_at(spec, "sources", place)
  for index, given in ipairs(#several > 0 and several or { dig(spec, "source") }) do
    local at = #several > 0 and place:at("sources"):at(index) or place:at("source")
    -- Beside a chart, a source without Helm's settings only adds manifests or lends its files.
    if is_of_interest(given) and (#several < 2 or dig(given, "chart") or dig(given, "helm")) then
      table.insert(found, argo_release(given, at, source))
    end
  end
  return found
end

function readers.ApplicationSet(object, objects, source)
  local spec, place = dig(object.data, "spec"), object.place:at("spec")
  local found =
    readers.Application({ data = dig(spec, "template"), place = place:at("template") }, objects, source)
  for _, release in ipairs(found) do
    if dig(spec, "templatePatch") then
      note_unread(release, place:at("templatePatch"), "the patch under %s", "templatePatch")
    elseif host.to_json(dig(spec, "generators") or host.null):find('"helm"%s*:') then
      note_unread(release, place:at("generators"), "the template under %s", "generators")
    end
  end
  return found
end

---@param chart table an item of helmCharts
---@param place ebbtide.Place
---@return ebbtide.Release
local function kustomize_release(chart, place)
  local release = new_release(place, dig(chart, "name"), dig(chart, "version"))
  local file, inline, way = dig(chart, "valuesFile"), dig(chart, "valuesInline"), dig(chart, "valuesMerge")
  refuse_misplaced(chart, { "values", "deschedulerPolicy", "cmdOptions" }, place, "valuesInline")
  if way == "merge" and inline and not file then
    local problem = "with valuesMerge: merge and no valuesFile, the chart's defaults win over valuesInline"
    place:at("valuesMerge"):refuse("%s; remove valuesMerge", problem)
  elseif way == "merge" then
    add_map(release, inline, place:at("valuesInline"))
  end
  add_file(release, not (way == "replace" and inline) and file or nil, place:at("valuesFile"))
  if way ~= "merge" then
    add_map(release, inline, place:at("valuesInline"))
  end
  for index, path in ipairs(list_at(chart, "additionalValuesFiles", place)) do
    add_file(release, path, place:at("additionalValuesFiles"):at(index))
  end
  return release
end

function readers.Kustomization(object)
  local found = {}
  for index, chart in ipairs(list_at(object.data, "helmCharts", object.place)) do
    if is_of_interest(chart) then
      local release = kustomize_release(chart, object.place:at("helmCharts"):at(index))
      for _, key in ipairs({ "patches", "patchesStrategicMerge", "patchesJson6902" }) do
        note_patches(release, list_at(object.data, key, object.place), object.place:at(key))
      end
      table.insert(found, release)
    end
  end
  return found
end

---A file of values. If it stands in an umbrella chart, that gives the version, and the values below these.
---@param object ebbtide.Found
---@return ebbtide.Release
local function bare_release(object)
  local release, file = new_release(object.place), object.place.file
  local chart_file = host.beside(file, "Chart.yaml")
  local text = host.read_bytes(chart_file)
  local dependencies = text and dig((host.parse_yaml(chart_file, text) or {})[1], "data", "dependencies")
  if tables.is_list(dependencies) and is_of_interest(dependencies) then
    release.dependencies = dependencies
    if file:match("[^/]*$") ~= "values.yaml" and host.read_bytes(host.beside(file, "values.yaml")) then
      add_file(release, "values.yaml", object.place)
    end
  end
  add_map(release, object.data, object.place)
  return release
end

---@param data any
---@return string? # its kind, if objects of that kind can install a chart
function releases.installer(data)
  local kind = dig(data, "helmCharts") and "Kustomization" or dig(data, "kind")
  return readers[kind or ""] and kind or nil
end

---@param object ebbtide.Found
---@param objects ebbtide.Found[] all of its file
---@param source string the text of that file
---@return ebbtide.Release[]
function releases.of(object, objects, source)
  local kind = releases.installer(object.data)
  if kind then
    return readers[kind](object, objects, source)
  end
  return { tables.is_map(object.data) and not object.data.apiVersion and bare_release(object) or nil }
end

return releases
