-- The babaisai bridge. `babaisai bridge remove GAME_FOLDER` takes this file away.
--
-- Every frame it looks for a request with a new number, carries out its one command, waits for the
-- board to come to rest, and stores an answer with that number. It runs on Lua 5.1 to 5.4.

local VERSION = 1
local REQUEST = "Data/babaisai_bridge.request"
local KEYS = { r = "right", u = "up", l = "left", d = "down", w = "idle" }
local NOT_MOVES = { undo = true, restart = true, restart_instant = true, quit = true }
local PART_LENGTH = 200
local IDLE_FRAMES = 30 -- a command that shows no effect for this long has had none
local MOST_FRAMES = 90 -- for a level to load, or for one that never comes to rest

local answered -- the number of the last request that was answered
local job -- the request in hand
local touched = false -- whether someone else has acted since the last answer
local title -- of the level that the next three are about
local won = false
local trail = {} -- for each move that stands, whether it changed the board
local idle_moves = 0 -- those that may have changed nothing, and that the game may yet count

-- If the game loads this file again, only the newest copy acts.
local this_copy = {}
babaisai_bridge = this_copy

local function start_over()
	won, trail, idle_moves = false, {}, 0
end

-- Reading the game. Text is stored as hexadecimal, which any INI file keeps.

local function hex(text)
	return (string.gsub(tostring(text), ".", function(character)
		return string.format("%02x", string.byte(character))
	end))
end

local function whole(number)
	return string.format("%d", math.floor(tonumber(number) or 0))
end

local function level_setting(item)
	local ok, value = pcall(MF_read, "level", "general", item)
	return hex(ok and value or "")
end

local function text_type(unit)
	local ok, value = pcall(function() return unit.values[TYPE] end)
	return ok and value and whole(value) or ""
end

-- name.type.layer, then x.y.direction for each unit of that kind. The order is always the same.
local function read_units()
	local places, kinds = {}, {}
	for _, id in ipairs(MF_getunits() or {}) do
		local unit = mmf.newObject(id)
		if unit and not unit.flags[DEAD] and unit.strings[UNITNAME] ~= "undefined" then
			local values = unit.values
			local kind = hex(unit.strings[UNITNAME]) .. "." .. text_type(unit) .. "." .. whole(values[ZLAYER])
			places[kind] = places[kind] or {}
			table.insert(places[kind], whole(values[XPOS]) .. "." .. whole(values[YPOS]) .. "." .. whole(values[DIR]))
		end
	end
	for kind, list in pairs(places) do
		table.sort(list)
		table.insert(kinds, kind .. "." .. table.concat(list, "."))
	end
	table.sort(kinds)
	return table.concat(kinds, "_")
end

local function describe(units)
	local size = whole(roomsizex) .. "_" .. whole(roomsizey)
	local level = level_setting("name") .. "_" .. level_setting("leveltype")
	return table.concat({ won and 1 or 0, #trail, size, level, units }, "_")
end

-- The answer goes out in parts. The seal, with their Adler-32 sums, tells when they are whole.
local function answer(status, details)
	answered, job = job.number, nil
	local text = table.concat({ VERSION, status, touched and 1 or 0, details }, "_")
	touched = false
	local low, high, parts = 1, 0, 0
	for index = 1, #text do
		low = (low + string.byte(text, index)) % 65521
		high = (high + low) % 65521
	end
	for first = 1, #text, PART_LENGTH do
		parts = parts + 1
		MF_store("world", "babaisai", "part" .. parts, "x" .. string.sub(text, first, first + PART_LENGTH - 1))
	end
	MF_store("world", "babaisai", "seal", table.concat({ answered, parts, whole(high), whole(low) }, "_"))
end

-- Carrying out a request.

local function notice_another_level()
	local now = level_setting("name")
	if title and title ~= now then
		start_over()
		touched = true
	end
	title = now
end

local function begin(request)
	local name = request.command
	job = { number = request.number, quiet = tonumber(request.quiet) or 0, frames = 0, still = 0, own = {} }
	notice_another_level()
	job.before = read_units()
	job.units = job.before
	if name == "look" then
		return
	end
	-- A command is meant for the board of one answer. A game that has just started has given none,
	-- so it never runs a request that was left lying.
	if answered == nil or request.after ~= answered or touched then
		return answer("refused", "")
	end
	job.own = { command_given = true, undoed_after = name == "undo" }
	if KEYS[name] and not won then
		job.action = "move"
		table.insert(trail, true)
		command(KEYS[name], 1)
	elseif name == "restart" then
		job.action, job.own.level_restart, job.own.level_start = "restart", true, true
		command("restart_instant", 1)
	elseif name == "undo" and trail[#trail] then
		job.action = "undo"
		undo()
	elseif name == "undo" then
		-- The game may not have counted a move that changed nothing, and would undo the one before.
		table.remove(trail)
	else
		answer(KEYS[name] and "done" or "refused", describe(job.units))
	end
end

local function finish(changed)
	if job.action == "move" and not changed and not won and #trail > 0 then
		trail[#trail], idle_moves = false, idle_moves + 1
	elseif job.action == "undo" and changed then
		won = false
		table.remove(trail)
	elseif job.action == "undo" and idle_moves > 0 then
		idle_moves = idle_moves - 1
		return "again"
	elseif job.action == "restart" and changed then
		start_over()
	elseif job.action == "undo" or (job.action == "restart" and #trail > 0) then
		return "ignored"
	end
	return "done"
end

local function watch()
	notice_another_level()
	local units = read_units()
	job.frames, job.still, job.units = job.frames + 1, units == job.units and job.still + 1 or 0, units
	if job.win and won and units ~= "" then
		job.win = describe(units)
	end
	local changed = units ~= job.before or job.win or job.loaded
	local patience = job.action == "restart" and MOST_FRAMES or IDLE_FRAMES
	local had_effect = not job.action or job.win or (changed and units ~= "") or job.frames >= patience
	if (had_effect and job.still >= job.quiet) or job.frames >= MOST_FRAMES then
		local status = finish(changed)
		answer(status, job.win or describe(units))
	end
end

local function take_request()
	local ok, request = pcall(dofile, REQUEST)
	if ok and type(request) == "table" and type(request.number) == "string" and request.number ~= answered then
		begin(request)
	end
end

-- The hooks.

local function on(name, action)
	mod_hook_functions[name] = mod_hook_functions[name] or {}
	table.insert(mod_hook_functions[name], function(extra)
		if babaisai_bridge == this_copy then
			action(extra)
		end
	end)
end

-- Whether a hook is the effect of our own command. If not, the owner has acted.
local function is_own(name)
	if job and job.own[name] then
		job.own[name] = false
		return true
	end
	touched = true
	return false
end

on("always", function()
	local ok, fault = pcall(job and watch or take_request)
	if not ok and job then
		if job.action == "move" and job.frames == 0 then
			table.remove(trail)
		end
		pcall(answer, "failed", hex(fault))
	end
end)

on("command_given", function(extra)
	if not is_own("command_given") and not NOT_MOVES[type(extra) == "table" and extra[1]] then
		table.insert(trail, true)
		idle_moves = idle_moves + 1
	end
end)

on("undoed_after", function()
	if not is_own("undoed_after") then
		won = false
		table.remove(trail)
	end
end)

on("level_restart", function()
	is_own("level_restart")
	start_over()
end)

on("level_start", function()
	if is_own("level_start") then
		job.loaded = true
	end
	title = nil
	start_over()
end)

-- The game may open the map before the answer is due, so the winning board is kept.
on("level_win", function()
	won = true
	if job and job.action == "move" then
		job.win = describe(read_units())
	end
end)
