create table notes (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null,
  text text not null,
  created_at timestamptz not null default clock_timestamp()
);

create index on notes (account_id, created_at);

-- Handlers see only the caller's rows, and a new row gets the caller's account_id.
select lintel.own('notes');
