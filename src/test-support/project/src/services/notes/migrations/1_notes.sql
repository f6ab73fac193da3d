create table notes (
  id uuid primary key default gen_random_uuid(),
  position serial,
  account_id uuid not null,
  title text,
  text text not null,
  constraint title_taken unique (account_id, title)
);
select lintel.own('notes');
