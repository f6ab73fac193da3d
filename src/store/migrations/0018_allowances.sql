-- Instances of the release before go on serving: the ledger's trigger fills what is new. The tables are locked in the
-- order in which a paid call takes them, and no entry is read.

alter table lintel.balances
  add allowance bigint not null default 0, -- the part of the balance that renews; the rest was bought
  add allowance_since timestamptz, -- the start of its period
  add allowance_spent bigint not null default 0, -- in that period
  add constraint allowance_is_part check (allowance between 0 and balance) not valid;

-- The limits on credits that a hold counts under. functions/bounds.sql reads them.
alter table lintel.holds add caps jsonb;

alter table lintel.ledger
  drop constraint ledger_kind_check,
  add constraint ledger_kind_check check (kind in ('grant', 'spend', 'adjustment', 'call', 'allowance', 'expiry')) not valid;

-- The part of an entry's amount that is allowance, if any is. As columns of the ledger, these would fail the prepared
-- statements with which the release before reads whole entries.
create table lintel.allowance_parts (
  account_id uuid not null references lintel.balances on delete cascade,
  entry_id bigint not null,
  amount bigint not null,
  since timestamptz not null, -- the start of its period
  primary key (account_id, entry_id)
);

create trigger keep_entries before update or delete on lintel.allowance_parts
for each row execute function lintel.keep_ledger();

create trigger keep_table before truncate on lintel.allowance_parts
for each statement execute function lintel.keep_ledger();
