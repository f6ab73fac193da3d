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
  add of_allowance bigint not null default 0, -- the part of the amount that is allowance
  add allowance_since timestamptz, -- the period of that part
  drop constraint ledger_kind_check,
  add constraint ledger_kind_check check (
    kind in ('grant', 'spend', 'adjustment', 'call')
    or kind = 'allowance' and amount > 0 and allowance_since is not null
    or kind = 'expiry' and amount < 0
  ) not valid;
