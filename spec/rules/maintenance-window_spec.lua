describe("maintenance-window", function()
  local function at(now, with)
    return plan({ rule = "maintenance-window", with = with, now = now, cluster = { pod({ name = "app" }) } })
  end

  -- Each row is a moment and, if the window is then closed, when it opens.
  local function window(name, with, rows)
    for _, row in ipairs(rows) do
      it(("%s is %s at %s"):format(name, row[2] and "closed" or "open", row[1]), function()
        if row[2] then
          assert.held(at(row[1], with), "app", { reason = "the window opens " .. row[2] })
        else
          assert.evicted(at(row[1], with), "app")
        end
      end)
    end
  end

  local function berlin(from, to, days)
    return { from = from, to = to, days = days, time_zone = "Europe/Berlin" }
  end

  window("a night", berlin("22:00", "05:00"), {
    { "2026-01-15T14:00:00+01:00", "Thu 22:00 Europe/Berlin, in 8h" },
    { "2026-01-15T21:59:59+01:00", "Thu 22:00 Europe/Berlin, in 1s" },
    { "2026-01-15T22:00:00+01:00" },
    { "2026-01-15T23:00:00+01:00" },
    { "2026-01-16T04:59:59+01:00" },
    { "2026-01-16T05:00:00+01:00", "Fri 22:00 Europe/Berlin, in 17h" },
  })

  window("a night on which the clocks change", berlin("22:00", "05:00"), {
    { "2026-03-28T23:00:00+01:00" },
    { "2026-03-29T04:00:00+02:00" },
    { "2026-03-29T05:00:00+02:00", "Sun 22:00" },
    { "2026-10-24T23:00:00+02:00" },
    { "2026-10-25T04:00:00+01:00" },
    { "2026-10-25T04:59:00+01:00" },
    { "2026-10-25T05:00:00+01:00", "Sun 22:00" },
  })

  window("a window that starts in a skipped hour", berlin("02:30", "04:00"), {
    { "2026-03-29T01:10:00+01:00", "Sun 03:00 Europe/Berlin, in 50m" },
    { "2026-03-29T03:00:00+02:00" },
  })

  window("a window within the changing hour", berlin("02:10", "02:40", { "Sun" }), {
    { "2026-03-28T02:10:00+01:00", "Sun 02:10 Europe/Berlin, in 7d23h" },
    { "2026-10-25T02:20:00+02:00" },
    { "2026-10-25T02:50:00+02:00", "Sun 02:10 Europe/Berlin, in 20m" },
    { "2026-10-25T02:20:00+01:00" },
  })

  window("Sunday night", berlin("22:00", "5:00", { "sunday" }), {
    { "2026-01-18T04:00:00+01:00", "Sun 22:00 Europe/Berlin, in 18h" },
    { "2026-01-19T04:00:00+01:00" },
    { "2026-01-19T23:00:00+01:00", "Sun 22:00 Europe/Berlin, in 5d23h" },
  })

  window("a weekend", { days = { "SAT", "sun" } }, {
    { "2026-01-16T23:59:00Z", "Sat 00:00 UTC, in 1m" },
    { "2026-01-17T00:00:00Z" },
    { "2026-01-18T23:59:59Z" },
    { "2026-01-19T00:00:00Z", "Sat 00:00 UTC, in 5d" },
  })

  window("a morning in Nepal", { from = "09:07", to = "12:00", time_zone = "Asia/Kathmandu" }, {
    { "2026-01-15T03:00:00Z", "Thu 09:07 Asia/Kathmandu, in 22m" },
    { "2026-01-15T03:22:00Z" },
  })

  it("refuses a window that could be empty or a whole day", function()
    for _, with in ipairs({ berlin("03:00", "03:00"), berlin("24:00", "00:00") }) do
      assert.refused(function()
        at(nil, with)
      end, "from and to are the same time")
    end
  end)

  for _, row in ipairs({
    { { time_zone = "Europe/Berln" }, 'no time zone "Europe/Berln"; did you mean "Europe/Berlin"?' },
    { { time_zone = "Europe" }, 'no time zone "Europe"' },
    { { time_zone = "UTC+2" }, 'no time zone "UTC+2"' },
    { { time_zone = "localtime" }, 'no time zone "localtime"' },
    { { time_zone = "" }, 'no time zone ""' },
    { { from = 1320 }, 'a time of day in quotes, from "00:00" to "24:00", not 1320' },
    { { from = "24:01" }, 'not "24:01"' },
    { { to = "10:60" }, 'not "10:60"' },
    { { to = "10pm" }, 'not "10pm"' },
    { { days = { "Mon-Fri" } }, "one day of the week" },
    { { days = { "S" } }, 'not "S"' },
    { { days = {} }, "days is empty" },
  }) do
    it("refuses a bad parameter: " .. row[2], function()
      assert.refused(function()
        at(nil, row[1])
      end, row[2])
    end)
  end
end)
