-- Makes a job due by a time. It is joined to the front of the scripts that schedule.
-- The score always changes, so a gateway that is running the job cannot then put it off or remove it.
-- luacheck: no unused

local function makeDue(jobs, job, time)
  local due = redis.call('ZSCORE', jobs, job)
  if due and tonumber(due) <= tonumber(time) then
    redis.call('ZINCRBY', jobs, -1, job)
  else
    redis.call('ZADD', jobs, time, job)
  end
end

