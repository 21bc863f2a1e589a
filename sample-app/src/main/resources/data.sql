insert into contracts
select * from (values
  ('free-key',       '10/m, 1000/month',   timestamp with time zone '2026-01-05 09:30:00+00'),
  ('pro-key',        '100/m, 50000/month', timestamp with time zone '2026-01-31 00:00:00+00'),
  ('enterprise-key', 'unlimited',          timestamp with time zone '2026-06-15 12:00:00+00')) as first_customers
where not exists (select 1 from contracts);
