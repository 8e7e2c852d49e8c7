-- wrk script. Arguments: assert|recall, the number of slots that the store holds, a seed.
local mode, slots
local headers = { ["Content-Type"] = "application/json" }

local CONTEXT = '"context":{"project":"github.com/acme/shop","session":"load-%d"}'
local ASSERT = '{"kind":"assert","idempotencyKey":"%08x-%08x-%08x","onConflict":"supersede","draft":{'
  .. '"entity":"service:s%d","attribute":"%s","value":{"kind":"text","text":"make test SHARD=%d"},'
  .. '"provenance":{"kind":"observed","command":"cat Makefile"},"validity":{"kind":"ttl","staleAfterSeconds":86400}},'
  .. CONTEXT .. "}"
local RECALL = '{"kind":"recall","query":{"kind":"exact","entity":"service:s%d","attribute":"%s"},' .. CONTEXT .. "}"
local ATTRIBUTES = { "test.command", "build.command", "lint.command", "deploy.command", "owner" }

local function any() return math.random(2 ^ 31 - 1) end

function init(args)
  mode, slots = args[1], tonumber(args[2])
  math.randomseed(tonumber(args[3]))
end

function request()
  local entity, attribute = math.random(0, slots / #ATTRIBUTES - 1), ATTRIBUTES[math.random(#ATTRIBUTES)]
  local session = math.random(64)
  if mode == "recall" then
    return wrk.format("POST", nil, headers, RECALL:format(entity, attribute, session))
  end
  -- Half supersede a fact; half are about an entity that the store has never seen.
  if math.random(2) == 1 then entity = any() end
  return wrk.format("POST", nil, headers, ASSERT:format(any(), any(), any(), entity, attribute, any(), session))
end

function done(summary)
  local errors = summary.errors
  io.write(string.format(
    '\n{"requests":%d,"seconds":%f,"bytes":%d,"errors":%d}\n',
    summary.requests, summary.duration / 1e6, summary.bytes,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
