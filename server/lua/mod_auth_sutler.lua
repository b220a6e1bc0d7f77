-- Accounts, as told by the parent process on standard input. See base.py for the exchange.

-- Checked first, since an older Prosody lacks what follows. Builds from its trunk have no number.
if (tonumber(prosody.version:match("^0%.(%d+)")) or math.huge) < 12 then
	io.write("too old ", prosody.version, "\n");
	io.flush();
	os.exit(1);
end

local equals = require "util.hashes".equals;
local json = require "util.json";
local new_sasl = require "util.sasl".new;
local portmanager = require "core.portmanager";
local random = require "util.uuid".generate;
local scram = require "util.sasl.scram".hashers["SHA-1"];
local server = require "net.server";
local storagemanager = require "core.storagemanager";
local stringprep = require "util.encodings".stringprep;

local ITERATIONS = 4096; -- the least that RFC 5802 allows, and some clients insist on it
local GOODBYE_SECONDS = 0.1;

local passwords = {};
local people = module:shared("sutler/people");
local connected = module:shared("/*/c2s/sessions");

-- With those that Stream Management holds open for a phone that has lost its link.
local function all_sessions()
	local found = {};
	for _, session in pairs(connected) do found[session] = true; end
	for _, session in pairs(prosody.full_sessions) do found[session] = true; end
	return pairs(found);
end

-- This also ends a login that is under way, as its challenge was made from the old password.
local function disconnect(username, text)
	for session in all_sessions() do
		if (session.username or session.sasl_handler and session.sasl_handler.username) == username then
			session:close({ condition = "not-authorized", text = text });
		end
	end
end

local function read_accounts()
	local line = io.read("*l");
	if not line then return nil; end
	local accounts = json.decode(line);
	local before = passwords;
	passwords = {};
	for name, password in pairs(accounts.passwords) do
		passwords[stringprep.nodeprep(name) or name] = stringprep.saslprep(password);
	end
	for username in pairs(people) do people[username] = nil; end
	for _, name in ipairs(accounts.people) do
		people[stringprep.nodeprep(name) or name] = true;
	end
	for username, password in pairs(before) do
		if passwords[username] ~= password then
			disconnect(username, passwords[username] and "The password was changed" or "The account was removed");
		end
	end
	return accounts;
end

local function finish(accounts)
	for _, name in ipairs(accounts.removed) do
		storagemanager.purge(stringprep.nodeprep(name) or name, module.host);
	end
	io.write("ready\n");
	io.flush();
end

local function on_input(watcher)
	local accounts = read_accounts();
	if accounts then return finish(accounts); end
	watcher:close();
	module:add_timer(GOODBYE_SECONDS, function () os.exit(0); end);
	portmanager.deactivate("c2s"); -- or those whom we drop would come straight back
	for session in all_sessions() do
		session:close("system-shutdown");
	end
end

-- Read before the first connection is accepted, so that no right password is ever called wrong.
local first = read_accounts() or os.exit(0);

module:hook_global("server-started", function ()
	-- Left to itself, Prosody would carry on without a port that it failed to open.
	for _, service in ipairs({ "c2s", module:get_option("s2s_ports") and "s2s" or nil }) do
		if not portmanager.get_active_services():search(service, nil, nil)[1] then os.exit(1); end
	end
	server.watchfd(0, on_input);
	finish(first);
end, -100);

local provider = {};

function provider.user_exists(username)
	return passwords[username] ~= nil;
end

function provider.users()
	return next, passwords, nil;
end

function provider.get_sasl_handler()
	return new_sasl(module.host, {
		-- For chat clients, such as Monal, that have no SCRAM before SASL2. It is offered only under TLS.
		plain_test = function (_, username, password)
			local known = people[username] and passwords[username];
			return known and equals(known, password), true;
		end;
		-- Keys are derived at login, so that starting costs the same for any number of accounts.
		scram_sha_1 = function (_, username)
			local password, salt = passwords[username], random();
			if not password then return; end
			local _, stored_key, server_key = scram(password, salt, ITERATIONS);
			return stored_key, server_key, ITERATIONS, salt, true;
		end;
	});
end

module:provides("auth", provider);
