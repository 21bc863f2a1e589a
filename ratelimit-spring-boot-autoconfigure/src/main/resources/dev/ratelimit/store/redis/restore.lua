-- Puts back an instance's last reading of a key, after Redis has lost it.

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
local function restored_counter(algorithm, stored, remembered, kept, period, a, b)
  local counter = counters[algorithm]
  local is_bucket = counter == token_bucket or counter == leaky_bucket
  local function used(value)
    return select(5, step(algorithm, value, 0, false, 0, period, a, b)) / (is_bucket and period or 1)
  end
  if kept == true and used(remembered) <= used(stored) then
    return nil
  end
  local since = kept == true and 0 or used(stored) - used(kept)
  -- Less than nothing has been used since, if refunds have arrived. They are for the newest usage.
  local _, stamp, _, last = unpack_struct(HEAD, remembered)
  local bound = since >= 0 and 0 or counter == sliding_window and last or is_bucket and now + period or stamp
  local _, value, expiry = step(algorithm, remembered, since, false, bound, period, a, b)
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

-- Returns the key's new value and its expiry, if it has one, and the note's.
function restore(algorithm, key, stored, note, remembered, read_at, emptied_at, period, a, b)
  local kept, noted_at = kept_through_loss(note, read_at, emptied_at)
  local value, expiry
  if kept ~= nil and counters[algorithm] then
    value, expiry = restored_counter(algorithm, stored, remembered, kept, period, a, b)
  end
  if value or kept ~= nil and not counters[algorithm] and restore_log(key, remembered, kept, period) then
    return value, expiry, pack(PAIR, noted_at, read_at) .. remembered, noted_at + NOTE_LIFE
  elseif kept == true and counters[algorithm] then
    -- Nothing is missing. Without a note, an older and higher reading from before a refund would still be put back.
    return nil, nil, pack(PAIR, noted_at, read_at) .. (stored or remembered), noted_at + NOTE_LIFE
  end
end

