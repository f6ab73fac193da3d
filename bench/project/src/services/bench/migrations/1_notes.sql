create table notes (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null,
  text text not null,
  request_id text, -- ties a note to its entry in the ledger
  price integer not null default 0
);
select lintel.own('notes');
