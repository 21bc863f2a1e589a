create table if not exists contracts (
  api_key       varchar(100) primary key,
  limits        varchar(500) not null,
  subscribed_at timestamp with time zone not null
);
