local day, quarter_hour = ebbtide.duration("1d"), ebbtide.duration("15m")
local day_before =
  { Mon = "Sun", Tue = "Mon", Wed = "Tue", Thu = "Wed", Fri = "Thu", Sat = "Fri", Sun = "Sat" }

local function length_of(params)
  return params.to - params.from + (params.to < params.from and day or 0)
end

---@param moment integer
---@param params table
---@return integer # the first moment from this one on at which the window is open
local function next_open(moment, params)
  local length = length_of(params)
  while true do
    local clock = ebbtide.local_time(moment, params.time_zone)
    local since_from = (clock.time_of_day - params.from) % day
    local began = clock.time_of_day < params.from and day_before[clock.weekday] or clock.weekday
    if since_from < length and ebbtide.contains(params.days, began) then
      return moment
    end
    -- Clocks change on a quarter hour, and may then jump into the window.
    moment = moment + math.min(day - since_from, quarter_hour - moment % quarter_hour)
  end
end

return {
  name = "maintenance-window",
  summary = "Keeps every pod outside the hours in which evictions are allowed.",
  params = {
    days = {
      type = "list",
      of = "weekday",
      not_empty = true,
      default = { "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun" },
      doc = "The days on which the window opens.",
    },
    from = { type = "time_of_day", default = "00:00", doc = "When it opens." },
    to = { type = "time_of_day", default = "24:00", doc = "When it closes; the next day, if before from." },
    time_zone = { type = "time_zone", default = "UTC", doc = "Whose clock counts, such as Europe/Berlin." },
  },
  check = function(params)
    if length_of(params) == 0 then
      return 'from and to are the same time; for whole days, write "00:00" and "24:00"'
    end
  end,
  prepare = function(cluster, params)
    local opens = next_open(cluster.now, params)
    if opens > cluster.now then
      local clock = ebbtide.local_time(opens, params.time_zone)
      local at = ("%s %02d:%02d %s"):format(clock.weekday, clock.hour, clock.minute, params.time_zone)
      return ("the window opens %s, in %s"):format(at, ebbtide.format_duration(opens - cluster.now))
    end
  end,
  unscheduled = true,
  protect = function(_, _, _, why_closed)
    return why_closed
  end,
}
