insert into contracts values
  ('free-key',       '10/m, 1000/month',   '2026-01-05T09:30:00Z'),
  ('pro-key',        '100/m, 50000/month', '2026-01-31T00:00:00Z'),
  ('enterprise-key', 'unlimited',          '2026-06-15T12:00:00Z');
