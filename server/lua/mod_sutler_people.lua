-- Keeps Stream Management (XEP-0198) for people. It holds a dead link's session open for minutes, which suits a
-- phone in a tunnel. An agent would seem to be online all that time, and its peers repeat their messages anyway.

local st = require "util.stanza";

local people = module:shared("sutler/people");

module:hook("stream-features", function (event)
	if people[event.origin.username] then return; end
	event.features:maptags(function (feature)
		if feature.name ~= "sm" then return feature; end
	end);
end, -100);

for _, xmlns in ipairs({ "urn:xmpp:sm:2", "urn:xmpp:sm:3" }) do
	module:hook_tag(xmlns, "enable", function (session)
		if people[session.username] then return; end
		session.send(st.stanza("failed", { xmlns = xmlns }));
		return true;
	end, 1000);
end
