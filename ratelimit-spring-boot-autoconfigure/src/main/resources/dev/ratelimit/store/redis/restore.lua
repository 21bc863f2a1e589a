-- Usage that is carried over: from format 1, and from an instance's memory after Redis has lost it.

-- The sliding window that has as much in use as these two counters, or nil if that is nothing.
local function window_of_counters(stored, period)
  local _, start, current, previous = unpack_struct(HEAD, (select(2, step(sliding_counter, stored, 0, false, 0, period))))
  local fading = carried(start, previous, period)
  local older = fading > 0 and pack(PAIR, min(start, now - 1), fading) or ''
  return current + fading > 0 and pack(HEAD, #older / 8 + 1, now, current + fading, now) .. older or nil
end

-- A note beside the key tells later instances which reading has been put back: when the note was made, when the
-- reading was, and the reading. It must outlast the time in which an emptied Redis is taken to hold only new usage.
local NOTE_LIFE, NEW_FOR = 300000000, 240000000

-- Returns the part of the key's usage that is from before the loss, and the note's time. That is a reading that has
-- been put back, false for nothing, or true for all of it. Returns nil if a later reading has been put back.
local function kept_through_loss(note, read_at, emptied_at)
  if note and #note >= 16 + HEAD_BYTES then
    local noted_at, restored_read_at = unpack_struct(PAIR, note)
    if noted_at > read_at then
      return restored_read_at < read_at and note:sub(17) or nil, noted_at
    end
  end
  return not (emptied_at > read_at and now - emptied_at < NEW_FOR), now
end

-- The remembered reading with what has been used since the loss, and its expiry; nil if there is nothing to put back.
local function restored_counter(counter, stored, remembered, kept, period, a, b)
  local is_bucket = counter == token_bucket or counter == leaky_bucket
  local function used(value)
    return select(5, step(counter, value, 0, false, 0, period, a, b)) / (is_bucket and period or 1)
  end
  if kept == true and used(remembered) <= used(stored) then
    return nil
  end
  local since = kept == true and 0 or used(stored) - used(kept)
  -- Less than nothing has been used since, if refunds have arrived. They are for the newest usage.
  local _, stamp, _, last = unpack_struct(HEAD, remembered)
  local bound = since >= 0 and 0 or counter == sliding_window and last or is_bucket and now + period or stamp
  local _, value, expiry = step(counter, remembered, since, false, bound, period, a, b)
  return value, expiry ~= true and expiry or counter == fixed_window and stamp or now + 2 * period
end

local function restore_log(key, remembered, kept, period)
  local _, newest, total = unpack_struct(HEAD, remembered)
  local _, _, stored = read_log(key, 0, false, 0, period, false, false)
  local missing = total - (kept == true and stored or kept and select(3, unpack_struct(HEAD, kept)) or 0)
  if missing ~= 0 and (missing > 0 or kept ~= true) then
    change_log(key, newest, missing, period)
  end
  return missing > 0 or kept ~= true
end
