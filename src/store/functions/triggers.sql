-- The migrations' triggers name these, so their names have no version.

-- Gives lintel.epoch a value that it never had, and waits for nobody. Whoever may change a key may do this.
create or replace function lintel.move_epoch() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  -- Once is enough for a transaction. A rollback to a savepoint takes this setting back with the mark.
  if current_setting('lintel.epoch_moved_in', true) = pg_current_xact_id()::text then
    return null;
  end if;
  perform set_config('lintel.epoch_moved_in', pg_current_xact_id()::text, true);
  -- At a stricter level, a mark that another has just deleted would fail the transaction.
  if current_setting('transaction_isolation') = 'read committed' then
    delete from lintel.epoch_marks where mark in (select mark from lintel.epoch_marks for update skip locked);
  end if;
  insert into lintel.epoch_marks default values;
  return null;
end $$;

-- Instances of earlier releases compare revisions, where this one reads the epoch.
create or replace function lintel.next_revision() returns trigger
language plpgsql as $$
begin
  new.revision := old.revision + 1;
  return new;
end $$;

create or replace function lintel.audit_key() returns trigger
language plpgsql as $$
begin
  insert into lintel.audit (account_id, key_id, user_id, action, detail)
  values (
    new.account_id, new.id, new.user_id,
    new.kind || case
      when tg_op = 'INSERT' or (old.revoked_at is not null and new.revoked_at is null) then '.created'
      when new.revoked_at is distinct from old.revoked_at then '.revoked'
      else '.updated'
    end,
    jsonb_build_object('name', new.name, 'scopes', new.scopes, 'dailyCredits', new.daily_credits, 'expiresAt', new.expires_at)
  );
  return null;
end $$;

create or replace function lintel.open_balance() returns trigger
language plpgsql as $$
begin
  insert into lintel.balances (account_id) values (new.id);
  return null;
end $$;

-- An entry is the only thing that moves a balance, so the two cannot disagree. Spending takes the allowance first, and an
-- adjustment takes it last. The entries that give and end an allowance bring their own parts: see allowance.sql.
create or replace function lintel.apply_entry() returns trigger
language plpgsql as $$
declare
  stored record;
  taken bigint;
begin
  update lintel.balances set balance = balance + new.amount
  where account_id = new.account_id and (allowance = 0 or new.amount > 0 or new.kind = 'expiry')
  returning balance into new.balance;
  if found then
    return new;
  end if;

  select * into stored from lintel.balances where account_id = new.account_id for no key update;
  taken := case
    when new.kind = 'adjustment' then greatest(0, -new.amount - (stored.balance - stored.allowance))
    else least(-new.amount, stored.allowance)
  end;
  update lintel.balances set balance = balance + new.amount, allowance = allowance - taken, allowance_spent = allowance_spent + taken
  where account_id = new.account_id
  returning balance into new.balance;
  if found and taken > 0 then
    insert into lintel.allowance_parts values (new.account_id, new.id, -taken, stored.allowance_since);
  end if;
  return new;
end $$;

create or replace function lintel.keep_ledger() returns trigger
language plpgsql as $$
begin
  if tg_op = 'DELETE' and not exists (select from lintel.accounts where id = old.account_id) then
    return old;
  end if;
  raise 'The ledger is append-only: correct an entry with another one.';
end $$;
