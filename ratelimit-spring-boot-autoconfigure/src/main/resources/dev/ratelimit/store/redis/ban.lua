-- The twin of BanCheck. It gives no expiry, so nothing is written.
counters[6] = function(ends)
  return now >= (ends or 0), ends or 0, 0, 0, ''
end

