-- Keeps one account from taking the server's time, memory or disk. The figures are in limits.py.

local filters = require "util.filters";
-- Not the time of day: if that were set back an hour, every account would owe an hour's pause.
local monotonic = require "util.time".monotonic;

local rate = module:get_option_number("sutler_bytes_per_second");
local backlog_limit = module:get_option_number("sutler_backlog_bytes");
local offline_limit = module:get_option_number("sutler_offline_message_bytes");

local BURST_SECONDS = 1;

-- For each account or peer, the time by which all that it has sent is paid for. Its connections share this,
-- whereas Prosody's own mod_limits counts each apart and allows no burst.
local paid_until = {};

local function throttle(bytes, session)
	local sender, time = session.username or session.from_host, monotonic();
	paid_until[sender] = math.max(paid_until[sender] or 0, time - BURST_SECONDS) + #bytes / rate;
	if paid_until[sender] > time and session.conn then
		session.conn:pausefor(paid_until[sender] - time);
	end
	return bytes;
end

local function cap_backlog(bytes, session)
	local backlog = session.sutler_backlog or 0;
	if backlog > backlog_limit then return nil; end
	session.sutler_backlog = backlog + #bytes;
	return bytes;
end

local function limit(event)
	filters.add_filter(event.session, "bytes/in", throttle);
	filters.add_filter(event.session, "bytes/out", cap_backlog);
end

local function caught_up(event)
	event.session.sutler_backlog = 0;
end

module:hook("authentication-success", limit);
module:hook("s2sin-established", limit);
module:hook("s2sout-established", function (event)
	filters.add_filter(event.session, "bytes/out", cap_backlog);
end);
for _, drained in ipairs({ "c2s-ondrain", "s2s-ondrain" }) do
	module:hook(drained, caught_up);
	module:hook_global(drained, caught_up);
end

module:hook("message/offline/handle", function (event)
	-- XEP-0334. The sender repeats such a message until it is answered, so it is dropped in silence.
	if event.stanza:get_child("no-store", "urn:xmpp:hints") then return true; end
	if #tostring(event.stanza) > offline_limit then return false; end
end, 10);
