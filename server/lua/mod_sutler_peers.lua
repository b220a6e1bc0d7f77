-- Federation with the listed peers and no one else, at fixed addresses, each under its own authority.

local basic = require "net.resolvers.basic";
local load_certificate = require "ssl".loadcertificate;
local manual = require "net.resolvers.manual";
local service = require "net.resolvers.service";
local st = require "util.stanza";

local PING_SECONDS = 2;
local PINGS_MISSED = 5;

local peers = module:get_option("sutler_peers");

-- Stands in for the SRV look-up, for which Prosody 0.12 has no hook.
function service.new(domain, name, transport, extra)
	local peer = peers[domain];
	if peer and name == "xmpp-server" then return basic.new(peer.host, peer.port, transport, extra); end
	return manual.new({});
end

module:hook("route/remote", function (event)
	if not peers[event.to_host] then return false; end -- the router then bounces the stanza
end, 100);

-- TLS has checked the certificate against all peers' authorities, which would let one peer vouch for another.
module:hook_global("s2s-check-certificate", function (event)
	local peer = peers[event.host];
	if not (peer and event.cert and load_certificate(peer.authority):issued(event.cert)) then
		event.session.cert_chain_status = "invalid";
	end
end, 100);

-- After a partition TCP may wait minutes before it tries again, so a silent link is dropped and dialled afresh.
module:add_timer(PING_SECONDS, function ()
	for domain, link in pairs(prosody.hosts[module.host].s2sout) do
		if link.type == "s2sout" then
			link.sutler_missed = (link.sutler_missed or 0) + 1;
			if link.sutler_missed > PINGS_MISSED then
				link:close("connection-timeout");
			else
				module:send(st.iq({ type = "get", id = "sutler-ping", from = module.host, to = domain })
					:tag("ping", { xmlns = "urn:xmpp:ping" }));
			end
		end
	end
	return PING_SECONDS;
end);

module:hook("iq-result/host/sutler-ping", function (event)
	local link = prosody.hosts[module.host].s2sout[event.stanza.attr.from];
	if link then link.sutler_missed = 0; end
	return true;
end);
