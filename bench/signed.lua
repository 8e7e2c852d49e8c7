-- load.lua, with the headers that wrk was given by -H, such as a token.
dofile(debug.getinfo(1, "S").source:match("^@(.*)signed%.lua$") .. "load.lua")

local format = wrk.format
function wrk.format(method, path, headers, body)
  if headers then headers.Authorization = wrk.headers.Authorization end
  return format(method, path, headers, body)
end
